"""Deciding when two spellings are the same name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from kinelex.datasets.problems import listed
from kinelex.errors import DataError
from kinelex.types import natural_key


def tidy(name: str) -> str:
    """A name with composed accents and single spaces, and without invisible characters."""
    visible = re.sub("\x1b\\[[0-9;]*m|[\u200b\ufeff\xad]", "", name)
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f]", " ", unicodedata.normalize("NFC", visible)).split())


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """What all spellings of a name have in common."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def commonest_spellings(names: Iterable[str | None]) -> dict[str, str]:
    """Map each name to its commonest spelling. Ties go by the alphabet, so that row order does not matter."""
    counts = Counter(name for name in names if name)
    tidied: Counter[str] = Counter()
    for name, count in counts.items():
        tidied[tidy(name)] += count
    best = {fold(name): name for name in sorted(tidied, key=lambda n: (tidied[n], n.isascii(), n))}
    return {name: best[fold(name)] for name in counts}


def choose(wanted: Iterable[str], present: Iterable[str], what: str) -> set[str]:
    """The folded `wanted` names, each of which must be present."""
    known = {fold(name): name for name in present if name}
    if unknown := [name for name in wanted if fold(name) not in known]:
        names = listed(sorted(known.values(), key=natural_key), most=100) or "none"
        raise DataError(f"there is no {what} {listed(unknown)}; the data has {names}")
    return set(map(fold, wanted))
