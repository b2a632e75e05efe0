"""`*` and `?` in paths. Windows' shells leave them to the program."""

import glob
import os
import re
from argparse import Action, ArgumentParser, Namespace
from typing import Any


def expand(path: str) -> list[str]:
    """The files that a pattern fits. A real name, an address or a pattern that fits none stays as it is."""
    if not re.search("[*?]", path) or "://" in path or os.path.lexists(path):
        return [path]
    pattern = path.replace("[", "[[]")  # brackets are common in names, and no wildcard on Windows
    return sorted(glob.glob(pattern)) or [path]  # noqa: PTH207 - takes absolute patterns, and leaves out hidden files


class Paths(Action):
    """An argument that is one path, or several."""

    def __call__(self, parser: ArgumentParser, args: Namespace, values: Any, flag: str | None = None) -> None:
        if isinstance(values, list):
            setattr(args, self.dest, [path for value in values for path in expand(value)])
            return
        first, *others = expand(values)
        if others:
            parser.error(f"{self.metavar} is one path, and {values} fits {len(others) + 1}")
        setattr(args, self.dest, first)
