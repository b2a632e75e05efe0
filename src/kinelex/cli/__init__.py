"""The `kinelex` command. A module a command: it parses, calls the library and prints.

Commands import the library inside `run`, so that `--help` and each command load only what they use.
"""

import ctypes
import gc
import os
import sys
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import NoReturn

from kinelex import __version__
from kinelex._utils.startup import needs_no_scipy
from kinelex.cli import interrupts, terminal
from kinelex.cli.options import Parser
from kinelex.errors import KinelexError, SettingError

_M_ARENA_MAX = -8  # from malloc.h
_COMMANDS = (
    "demo",
    "label",
    "train",
    "predict",
    "detect",
    "evaluate",
    "agreement",
    "summarize",
    "sweep",
    "extract",
    "track",
    "explain",
    "info",
)


def build_parser(wanted: Collection[str] = _COMMANDS) -> Parser:
    """Only the `wanted` commands get their options, since listing the methods' settings imports NumPy."""
    parser = Parser(
        prog="kinelex",
        description="Learn to recognise actions in video from a few labelled examples.",
        epilog="New here? Run: kinelex demo",
    )
    parser.add_argument("--version", action="version", version=f"kinelex {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = import_module(f"kinelex.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        if name in wanted:
            module.add_arguments(command)
        command.set_defaults(run=module.run, cluster=None, light=name in ("predict", "detect", "extract"))
    return parser


def main(argv: Sequence[str], *, own_process: bool = False) -> int:
    """Run one command. The result is 0 on success, 1 when an input or output failed, and 2 for a wrong call."""
    args = build_parser(argv[:1]).parse_args(argv or ["--help"])
    args.command = terminal.command_line(["kinelex", *map(terminal.without_passwords, argv)])
    with terminal.reporting(args.quiet), ExitStack() as stack:
        try:
            from kinelex._utils.cluster import connected
            from kinelex._utils.in_use import writing_all_outputs
            from kinelex._utils.parallel import may_fork, using_jobs

            may_fork.set(own_process and sys.platform == "linux")
            needs_no_scipy.set(own_process and args.light)
            if args.cluster:
                stack.enter_context(connected(args.cluster))
                args.jobs = -1
            stack.enter_context(using_jobs(args.jobs))
            with writing_all_outputs():
                status = int(args.run(args) or 0)
            sys.stdout.flush()
            return status
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            return 1
        except MemoryError:
            terminal.fail("out of memory; try a smaller --size, fewer --jobs or less data")
            return 1
        except (KinelexError, OSError) as error:
            terminal.fail(error)
            return 2 if isinstance(error, SettingError) else 1


def _share_one_heap() -> None:
    """glibc gives each thread a heap, and each keeps its own peak: for a long recording, a copy of its index."""
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def run() -> NoReturn:
    """The program's entry point."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads would spin while NumPy loads
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    if sys.platform == "linux":
        _share_one_heap()
    terminal.set_encodings()
    interrupts.stop_promptly()
    try:
        status = main(sys.argv[1:], own_process=True)
    except KeyboardInterrupt:
        terminal.fail("interrupted")
        status = interrupts.STATUS
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # files are closed by now; unloading Numba is slow, and waits for no worker this way
