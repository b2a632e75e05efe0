"""The columns of a table that only describe its recordings, such as a treatment."""

from kinelex.datasets.spelling import fold
from kinelex.datasets.tables.columns import HeadedSheet

_VIEW_ROLES = ("path", "crop", "fps", "subject")
_BOUT_ROLES = ("start", "end", "duration", "label", "tier", "modifier", "scorer")
_RESULT_HEADINGS = frozenset(
    {*_VIEW_ROLES, "start", "end", "label", "confidence", "proposal", "unlike", "doubtful", "unseen", "error"}
    | {"bin_start", "bin_end", "count", "seconds", "fraction", "probabilities", "started_at"}
)


def further_columns(table: HeadedSheet) -> list[tuple[int, str]]:
    """Those that describe a view, under headings that results do not have already."""
    roles = (*_VIEW_ROLES, *_BOUT_ROLES) if "start" in table.index else _VIEW_ROLES
    used = {table.index.get(role) for role in roles}
    headings = enumerate(table.header.cells)
    return [(i, heading) for i, heading in headings if i not in used and fold(heading) not in {"", *_RESULT_HEADINGS}]
