"""Users' text in Matplotlib: never a formula, and never a row of empty boxes."""

from functools import lru_cache
from typing import Any

from matplotlib import font_manager, rcParams

from kinelex._utils.tables import printable

_LONGEST = 28


@lru_cache(maxsize=4096)
def _family_with(character: str) -> str | None:
    """An installed font that has this character, plain and without serifs if possible."""
    fonts = sorted(
        (font for font in font_manager.fontManager.ttflist if "lastresort" not in font.name.lower().replace(" ", "")),
        key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name, font.name),
    )
    for font in fonts:
        if font.weight in (400, "normal") and font.style == "normal":
            try:
                if font_manager.get_font(font.fname).get_char_index(ord(character)):
                    return str(font.name)
            except OSError, RuntimeError:  # removed since Matplotlib listed it
                continue
    return None


def legible(text: str, longest: int = _LONGEST) -> str:
    """One short line, in which a character that no installed font has is spelled out as its code."""
    line = printable(text).replace("\n", " ")
    if len(line) > longest:  # names often differ only at their end
        line = f"{line[: longest // 2]}…{line[-(longest // 2 - 1) :]}"
    return "".join(c if c.isascii() or _family_with(c) else ascii(c)[1:-1] for c in line)


def plain(*texts: str) -> dict[str, Any]:
    """The properties with which Matplotlib draws these `legible` texts as they are."""
    needed = {_family_with(character) for text in texts for character in text if not character.isascii()}
    families = [*rcParams["font.family"], *sorted(filter(None, needed))]
    return {"parse_math": False, "usetex": False, "fontfamily": families}
