"""The page of `sweep`."""

from typing import Any

from kinelex._utils.tables import percent
from kinelex.evaluation.sweeping import Sweep
from kinelex.report.pages.figures import picture
from kinelex.report.pages.media import Media
from kinelex.report.plots.style import SQUARE
from kinelex.report.plots.sweep import plot_sweep
from kinelex.report.previews import make_previews, patch_preview
from kinelex.types import Clip, PathLike


def _headline(result: Sweep) -> str:
    words, keeps = max(cell.words for cell in result.cells), sorted({cell.keep for cell in result.cells})
    ends = (result.mean(words, keep) for keep in dict.fromkeys([keeps[-1], keeps[0]]))
    found = " and ".join(f"{percent(accuracy)} with {size:.0f} kept" for size, accuracy in ends)
    return f"From {words} words, the weightings' mean accuracy was {found}, tested {result.split}."


def sweep_page(path: PathLike, result: Sweep) -> dict[str, Any]:
    words = [*result.heaviest, *result.dropped]
    media = Media(path, (patch.video for word in words for patch in word.patches))
    patches = [[(p.video, *p[1:]) for p in word.patches if isinstance(p.video, Clip)] for word in words]
    cards = [
        {"word": word, "preview": preview, "sources": list(dict.fromkeys(media.name(p.video) for p in word.patches))}
        for word, preview in zip(words, make_previews(patch_preview, patches), strict=True)
    ]
    sizes = sorted({cell.words for cell in result.cells}, reverse=True)
    return {
        "title": "Codebook sweep",
        "headlines": [_headline(result)],
        "notes": result.notes,
        "pictures": [picture(f"From {size} words", "", SQUARE, plot_sweep, result, words=size) for size in sizes],
        "tables": result.tables(),
        "heaviest": cards[: len(result.heaviest)],
        "dropped": cards[len(result.heaviest) :],
        "settings": {"codebook": {"table": result.table, **result.settings}},
        "paragraphs": [result.methods()["text"]],
    }
