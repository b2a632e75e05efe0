"""Options that several commands share."""

import re
from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from kinelex._utils.settings import Option
from kinelex._utils.tables import printable
from kinelex.cli.terminal import without_passwords
from kinelex.cli.wildcards import Paths
from kinelex.errors import SettingError
from kinelex.networks import DEFAULT_NETWORK

if TYPE_CHECKING:
    from kinelex.subjects.views import Views
    from kinelex.types import Clip


class Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a later version adds an option.
        super().__init__(allow_abbrev=False, **settings)

    def add_argument(self, *names: str, **settings: Any) -> Action:
        if not names[0].startswith("-"):  # every argument that is no option is a path
            settings.setdefault("action", Paths)
        return super().add_argument(*names, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(without_passwords(message))}\nSee: {self.prog} --help\n")


def several(kind: Callable[[str], object]) -> dict[str, Any]:
    """The settings of an option whose values follow it, with spaces, commas or, as in 2x1x2, an x between them."""

    class Several(Action):
        def __call__(self, parser: ArgumentParser, args: Namespace, values: Any, flag: str | None = None) -> None:
            parts = [part for value in values for part in re.split(r",|(?<=\d)[x×](?=\d)", value) if part]
            try:
                setattr(args, self.dest, [kind(part) for part in parts])
            except ValueError:
                parser.error(f"argument {flag}: cannot use {' '.join(values)!r}")

    return {"action": Several, "nargs": "+"}


def assignments(texts: Iterable[str]) -> list[str]:
    """`a=1 b=2` or `a=1,b=2`, one by one."""
    return [part for text in texts for part in (text.split(",") if text.count("=") > 1 and "," in text else [text])]


def ending_in(*suffixes: str) -> Callable[[str], str]:
    """The type of an output path. Asking for its extension keeps a slip from overwriting a video."""

    def output(path: str) -> str:
        if Path(path).suffix.lower() not in suffixes:
            raise ArgumentTypeError(f"{path} must end in {' or '.join(suffixes)}")
        return path

    return output


def given(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of these options that the user set. The library holds the defaults of the others."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


Owners = Mapping[str, Mapping[str, Option]]  # the options of each method, or of each extractor


def add_settings(group: Any, owners: Owners) -> None:
    """An option for each setting. One that several owners have is added once, and reads what any of them takes."""
    for name in dict.fromkeys(name for options in owners.values() for name in options):
        sharing = {owner: options[name] for owner, options in owners.items() if name in options}
        widest = max(sharing.values(), key=lambda option: option.several)
        texts = [f"{owner}: {option.help}{_default(option)}" for owner, option in sharing.items()]
        how: dict[str, Any] = {"type": widest.parse, "choices": widest.choices}
        if widest.parse is bool:
            how = {"action": BooleanOptionalAction}
        elif not widest.choices:
            how = (several(widest.parse) if widest.several else how) | {"metavar": name.upper()[0]}
        group.add_argument(_flag(name), help="; ".join(texts).replace("%", "%%"), **how)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _default(option: Option) -> str:
    if option.default is None:
        return ""
    if isinstance(option.default, bool):
        return f" (default: {'on' if option.default else 'off'})"
    return f" (default: {' '.join(map(str, option.default)) if isinstance(option.default, tuple) else option.default})"


def chosen_settings(args: Namespace, owners: Owners, chosen: list[str], flag: str) -> dict[str, dict[str, Any]]:
    """The settings that the user gave, for each of the owners `chosen` by `flag`. Others' settings are refused."""
    values = given(args, (name for options in owners.values() for name in options))
    for name, value in values.items():
        fitting = [owner for owner, options in owners.items() if name in options]
        if not set(fitting) & set(chosen):
            raise SettingError(f"{_flag(name)} is a setting of {flag} {' or '.join(fitting)}")
        if isinstance(value, list) and len(value) == 1:
            values[name] = value[0]
    return {owner: {name: value for name, value in values.items() if name in owners[owner]} for owner in chosen}


def add_running(parser: ArgumentParser, *, seed: bool = False, cluster: bool = True) -> None:
    group = parser.add_argument_group("running")
    if seed:
        group.add_argument("--seed", type=int, default=0, help="the same seed gives the same result (default: 0)")
    group.add_argument("-j", "--jobs", type=int, default=-1, metavar="N", help="threads (default: one a core)")
    if cluster:
        group.add_argument("--cluster", metavar="ADDRESS", help="spread the work over this Dask scheduler's workers")
    group.add_argument("--no-cache", dest="cache", action="store_false", help="neither read nor write the cache")
    add_quiet(group)


def add_quiet(group: Any) -> None:
    group.add_argument("-q", "--quiet", action="store_true", help="print only results, warnings and errors")


def add_pretrained(parser: ArgumentParser, *, to_learn: bool = False) -> None:
    trying = f"also try a pretrained network, by its name on Hugging Face or its folder (default: {DEFAULT_NETWORK})"
    finding = "where to find the model's pretrained network: a folder, or its name, which allows its download"
    parser.add_argument("--pretrained", nargs="?", const=True, metavar="NETWORK", help=trying if to_learn else finding)


def add_json(parser: ArgumentParser, shape: str) -> None:
    parser.add_argument("--json", action="store_true", help=f"print {shape}")


def add_report(parser: ArgumentParser) -> None:
    kind = ending_in(".html", ".htm")
    parser.add_argument("--report", type=kind, metavar="FILE.html", help="write a page that works offline")


def add_view(parser: ArgumentParser, *, must_follow: bool = False) -> None:
    group = parser.add_argument_group("video")
    add = group.add_argument
    add(
        "--crop",
        action="append",
        default=[],
        metavar="[NAME=]X,Y,W,H",
        help="use only this region, in pixels from the top left; repeat it for several cages",
    )
    add("--grid", metavar="ROWSxCOLUMNS", help="regions A1, A2… over the picture, or within the one --crop")
    source = group.add_mutually_exclusive_group(required=must_follow).add_argument
    source("--follow", type=int, metavar="N", help="follow this many subjects in each region of a fixed camera")
    source("--tracks", metavar="FILE|FOLDER", help="follow the tracks of kinelex, SLEAP or DeepLabCut instead")
    add("--fps", type=float, help="the frame rate of image folders, TIFF stacks and raw streams")


def add_working_size(parser: ArgumentParser, size: str, rate: str) -> None:
    from kinelex.features.settings import BY_NAME

    group = parser.add_argument_group("features")
    group.add_argument("--features", choices=list(BY_NAME), help="dense motion, or space-time interest points")
    group.add_argument("--size", type=int, metavar="ROWS", help=f"the working height (default: {size})")
    group.add_argument("--rate", type=float, metavar="FPS", help=f"the working frame rate (default: {rate})")


def views(args: Namespace) -> "Views":
    from kinelex.subjects.views import Views

    return Views(args.crop, **given(args, ("grid", "follow", "tracks", "cache")))


def listed_videos(args: Namespace, sources: Iterable[str], chosen: "Views | None" = None) -> list["Clip"]:
    """The views of the sources that the options ask for, or else the `chosen` ones."""
    from kinelex.datasets import list_videos

    for source in sources:
        if source == "-" or "://" in source:
            raise SettingError(f"{source}: only `kinelex detect` reads a stream, and only one at a time")
    return list_videos(sources, views=chosen or views(args), fps=args.fps)
