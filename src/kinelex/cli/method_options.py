"""The options that make a `Recognizer`. Those of the methods follow from the methods' own settings."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING, Any

from kinelex._utils.settings import options_of
from kinelex.cli.data_options import DATA_HELP, add_data
from kinelex.cli.options import add_pretrained, add_running, add_settings, add_working_size, chosen_settings, given
from kinelex.errors import SettingError

if TYPE_CHECKING:
    from kinelex.methods import Method


def add_learning(parser: ArgumentParser) -> None:
    """What `train`, `evaluate` and `sweep` share."""
    from kinelex.features.settings import Dense
    from kinelex.methods import BY_NAME

    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--skip-unreadable", action="store_true", help="leave out videos that cannot be read")
    add_data(parser)
    sizes = []
    for name, method in BY_NAME.items():
        extractor = Dense if method.default_features == "dense" else method.default_stip
        sizes.append(f"{name} {extractor.size}")
    size = f"{', '.join(sizes)}; raise it for small subjects"
    add_working_size(parser, size, "25, or what the videos and bouts need")
    parser.add_argument(
        "--upright",
        action=BooleanOptionalAction,
        help="keep followed subjects upright, for a camera at the side, or turn them head-up (default: by the tracks)",
    )
    add_running(parser, seed=True)


def add_folds(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cv",
        default="auto",
        metavar="auto|group|clip|halves|N",
        help="hold out one group, one clip, half of the groups, or N folds of whole groups "
        "(default: the table's own split, else group for up to 12 groups, else 5)",
    )
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="give the mean and spread over N seeds")


def add_methods(parser: ArgumentParser, *, many: bool) -> None:
    from kinelex.methods import BY_NAME, DEFAULT

    comparing = "; repeat it to compare" if many else ""
    parser.add_argument("--method", choices=list(BY_NAME), action="append", help=f"default: {DEFAULT}{comparing}")
    add_pretrained(parser, to_learn=True)
    group = parser.add_argument_group("settings of the methods")
    add_settings(group, {name: options_of(method) for name, method in BY_NAME.items()})
    owners = {preset: name for name, method in BY_NAME.items() for preset in method.presets}
    group.add_argument("--preset", choices=list(owners), help=f"{', '.join(owners.values())}: the method as printed")


def methods(args: Namespace) -> list["Method"]:
    """Each chosen method, with the options that it knows."""
    from kinelex.methods import BY_NAME, DEFAULT

    names = list(dict.fromkeys(args.method or [DEFAULT]))
    by_method = chosen_settings(args, {name: options_of(method) for name, method in BY_NAME.items()}, names, "--method")
    owners = [name for name, method in BY_NAME.items() if args.preset in method.presets]
    if args.preset and not set(owners) & set(names):
        raise SettingError(f"--preset is a setting of --method {' or '.join(owners)}")
    return [BY_NAME[name](**(BY_NAME[name].presets.get(args.preset, {}) | by_method[name])) for name in names]


def parameters(args: Namespace, method: "Method") -> dict[str, Any]:
    """Those of a `Recognizer`."""
    reading = given(args, ("features", "size", "rate", "upright", "pretrained", "skip_unreadable", "cache"))
    return {"method": method, "random_state": args.seed, "n_jobs": args.jobs, **reading}
