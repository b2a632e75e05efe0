"""The options that make a `Recognizer`."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING, Any

from kinelex.cli.data_options import DATA_HELP, add_data
from kinelex.cli.options import add_running, add_working_size, given, several
from kinelex.errors import SettingError

if TYPE_CHECKING:
    from kinelex.methods import Method
    from kinelex.recognizer import Recognizer

_METHODS = ("motion", "codebook", "structure")
_WEIGHTINGS = ("src-l1", "src-l0", "max-l1", "max-l0", "maxs-l1", "maxs-l0")


def add_learning(parser: ArgumentParser) -> None:
    """What `train`, `evaluate` and `sweep` share."""
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--skip-unreadable", action="store_true", help="leave out videos that cannot be read")
    add_data(parser)
    add_working_size(parser, ("motion 120, codebook 144, structure 180; raise it for small subjects", "25"))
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


def add_voting(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--weighting", choices=_WEIGHTINGS, help="codebook: how words are weighed (default: src-l0)")
    add("--table", choices=("balanced", "raw"), help="codebook: classes weigh equally (default), or by their points")


def add_methods(parser: ArgumentParser, *, many: bool) -> None:
    parser.add_argument(
        "--method", choices=_METHODS, action="append", help="default: motion" + "; repeat it to compare" * many
    )
    add_voting(parser)
    add = parser.add_argument_group("settings of the methods").add_argument
    add("--components", type=int, metavar="N", help="motion: Gaussians a channel (default: 64)")
    add("--dimensions", type=int, metavar="N", help="motion: dimensions kept by PCA (default: 32)")
    add("--mirror", action=BooleanOptionalAction, help="motion: train on mirror images (default: where they help)")
    add("--words", type=int, metavar="N", help="codebook: K-means words (default: 1000)")
    add(
        "--keep",
        type=float,
        metavar="A",
        help="codebook: the share of the weight to keep, the paper's α (default: 0.7)",
    )
    add("--classifier", choices=("vote", "svm"), help="codebook: svm is the bag-of-words baseline (default: vote)")
    add(
        "--alpha",
        **several(lambda text: text if text == "cv" else float(text)),
        metavar="A",
        help="the sparsity penalty, λ/2 (default: 0.1); structure: several, or cv, to choose by held-out accuracy",
    )
    add("--kernel", choices=("poly", "linear", "chi2"), help="the SVM's (default: structure poly, codebook chi2)")
    add("--preset", choices=("paper",), help="structure: the method exactly as printed")
    add("--atoms", type=int, metavar="N", help="structure: atoms a layer (default: 250)")
    add("--radius", type=float, help="structure: how near points pair up, in the unit cube (default: 0.1)")
    add("--neighbours", type=int, metavar="N", help="structure: the most pairs of a point (default: 32)")
    add("--blocks", **several(int, ",x×"), metavar="N", help="structure: blocks along y, x and t (default: 1 1 1)")
    add("--pooling", choices=("sum", "max"), help="structure: default sum")
    add(
        "--layers",
        **several(lambda text: text if text == "both" else int(text)),
        metavar="1|2|both",
        help="structure: default both",
    )
    add("--channels", **several(str), metavar="NAME", help="structure: descriptors, such as hog (default: all)")


def methods(args: Namespace) -> list["Method"]:
    """Each chosen method, with the options that it knows."""
    from kinelex.methods import BY_NAME, Structure

    names = list(dict.fromkeys(args.method or ["motion"]))
    owners = {name: [*kind().get_params(), *["preset"] * (kind is Structure)] for name, kind in BY_NAME.items()}
    settings = given(args, (setting for known in owners.values() for setting in known))
    for setting, value in settings.items():
        fitting = [name for name, known in owners.items() if setting in known]
        if not set(fitting) & set(names):
            raise SettingError(f"--{setting} is a setting of --method {' or '.join(fitting)}")
        if setting in ("alpha", "layers") and len(value) == 1:
            settings[setting] = value[0]
    as_printed = settings.pop("preset", None)
    return [
        (Structure.as_printed() if as_printed and name == "structure" else BY_NAME[name]()).set_params(
            **{setting: value for setting, value in settings.items() if setting in owners[name]}
        )
        for name in names
    ]


def reading(args: Namespace) -> dict[str, Any]:
    return given(args, ("features", "size", "rate", "skip_unreadable", "cache"))


def recognizer(args: Namespace, method: "Method") -> "Recognizer":
    from kinelex.recognizer import Recognizer

    return Recognizer(method, random_state=args.seed, n_jobs=args.jobs, **reading(args))
