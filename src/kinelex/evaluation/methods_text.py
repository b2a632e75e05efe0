"""What a paper's methods section needs to say about a result. Pages end with it, and JSON holds it."""

import platform
from collections.abc import Mapping
from importlib import metadata
from typing import Any

import kinelex
from kinelex._utils.tables import counted
from kinelex.evaluation.reliability import FEWEST_RECORDINGS
from kinelex.timeline.matching import LEAST_OVERLAP, SHORTEST_JUDGED
from kinelex.timeline.uncertainty import FEWEST_GROUPS

_LIBRARIES = ("av", "numba", "numpy", "scikit-learn", "scipy")

OF_EXAMPLES = "Some or all behaviours were known only as examples, so recall was measured, and false alarms were not."
OF_MATCHING = (
    "F1 in time is twice the seconds that both sides gave a behaviour, over the sum of their seconds. For event F1, "
    f"bouts were matched one to one at an intersection over union of at least {LEAST_OVERLAP:g}; point events counted "
    f"as {SHORTEST_JUDGED:g} s long, and shorter bouts were matched as that long."
)


def versions() -> dict[str, str]:
    own = {"kinelex": kinelex.__version__, "Python": platform.python_version()}
    return own | {name: metadata.version(name) for name in _LIBRARIES}


def methods(*sentences: str, settings: Mapping[str, Any], **facts: Any) -> dict[str, Any]:
    """A paragraph as `text`, beside the `facts` that it states, the settings and the versions."""
    used = versions()
    first, *others = (f"{name} {version}" for name, version in used.items())
    stated = [*filter(None, sentences)]
    if settings:
        stated.append(f"The settings were {', '.join(f'{name}={value}' for name, value in settings.items())}.")
    stated.append(f"The analysis used {first} ({', '.join(others)}).")
    return {"text": " ".join(stated), **facts, "settings": dict(settings), "versions": used}


def of_intervals(*units: int) -> str:
    """`units` are the independent videos or groups of each comparison."""
    if max(units) < FEWEST_GROUPS:
        return f"No intervals are given, since there were fewer than {FEWEST_GROUPS} independent videos or groups."
    count = str(max(units)) if min(units) == max(units) else f"up to {max(units)}"
    return (
        "The 95% intervals are Wilson intervals whose effective sample size comes from a jackknife over "
        f"{count} independent videos or groups."
    )


def of_totals(recordings: int, units: int) -> str:
    if recordings < FEWEST_RECORDINGS:
        return ""
    how_sure = ", with a jackknife interval on Fisher's scale" if units >= FEWEST_GROUPS else ""
    return (
        "Each recording's total times and counts were compared by the intraclass correlation ICC(2,1) (two-way, "
        f"absolute agreement, single scorers{how_sure}) and by Bland–Altman limits (the mean difference ± 1.96 SD)."
    )


def of_inferred(count: int) -> str:
    if not count:
        return ""
    return f"In {counted(count, 'recording')}, the time from a person's first to last annotation was taken as scored."
