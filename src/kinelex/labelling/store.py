"""Keeping the labels safe. The table is the truth, and a hidden SQLite file beside it has every edit.

An edit takes that file's lock, reads the table again if anyone changed it, and replaces it whole. Each row names the
last edit that its table holds. So when a spreadsheet saves an older table, the edits since are made again.
"""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from kinelex._utils.files import check_outputs
from kinelex._utils.progress import warn
from kinelex.errors import OutputError, SettingError
from kinelex.labelling.marks import Change, Marks, ViewKey, is_aside
from kinelex.labelling.table import LabelTable, read_table

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS edits (revision INTEGER PRIMARY KEY, changes TEXT NOT NULL)",
    "CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
)
_PATIENCE = 30.0  # seconds to wait for another process


class LabelStore:
    """`version` rises whenever the marks change, whoever changed them."""

    def __init__(self, path: Path, rates: Mapping[str, float]) -> None:
        if path.suffix.lower() not in (".csv", ".tsv"):
            raise SettingError(f"labels are kept in a table, so {path} must end in .csv or .tsv")
        check_outputs([path])
        self.path, self._rates = path, rates
        self._history = path.with_name(f".{path.name}.history")
        self._lock = threading.RLock()
        self._table, self._asides = LabelTable(), LabelTable()
        self._content: bytes | None = None  # of the file when it was last read or written
        self._revision = 0  # the last edit that the two tables hold
        self._marks: dict[ViewKey, Marks] = {}
        self._settings: dict[str, Any] = {}
        self.version = 0
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._locked() as history:
            if not path.exists():  # deleted, to start afresh
                history.execute("DELETE FROM edits")
                history.execute("DELETE FROM settings")
            self._catch_up(history)

    def marks(self, view: ViewKey) -> Marks:
        with self._lock:
            if view not in self._marks:
                self._marks[view] = Marks(view, self._table.intervals(view) | self._asides.intervals(view))
            return self._marks[view]

    def views(self) -> list[ViewKey]:
        with self._lock:
            return [view for view, by_label in self._table.entries.items() if any(by_label.values())]

    def refresh(self) -> None:
        """Take in what other programs have written."""
        with self._locked() as history:
            self._catch_up(history)

    def edit(self, plan: Callable[[], Iterable[Change]]) -> int | None:
        """Make the changes that `plan` gives for the marks as they are now. On return they are on disk.

        The result is the edit's number, or None if nothing changed.
        """
        with self._locked() as history:
            self._catch_up(history)
            changes = list(plan())
            if not changes:
                return None
            revision = self._revision + 1
            history.execute("INSERT INTO edits VALUES (?, ?)", (revision, json.dumps(changes)))
            self._apply(changes)
            self._revision = revision
            try:
                self._write()
            except OSError, OutputError:
                self._apply(_undoing(changes))  # there may be no file from which to read the table again
                raise
            return revision

    def undo(self, revision: int, as_now: Callable[[Change], Change]) -> None:
        """`as_now` gives each of the edit's changes under the name that its label has now."""
        with self._locked() as history:
            changes = _changes(history, revision - 1, revision)
        self.edit(lambda: _undoing([as_now(change) for change in changes]))

    def setting(self, name: str, default: Any) -> Any:
        return self._settings.get(name, default)

    def change_setting(self, name: str, change: Callable[[Any], Any]) -> None:
        """`change` gets the value as it is now, or None."""
        with self._locked() as history:
            self._catch_up(history)
            value = change(self._settings.get(name))
            history.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))
            self._write()  # a history without its table would be taken for one that was given up
            self._settings[name] = value
            self.version += 1

    @contextmanager
    def _locked(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                with closing(sqlite3.connect(self._history, timeout=_PATIENCE, isolation_level=None)) as history:
                    history.execute("BEGIN IMMEDIATE")
                    for statement in _SCHEMA:
                        history.execute(statement)
                    yield history
                    history.execute("COMMIT")
            except (sqlite3.Error, OSError, OutputError) as error:
                self._forget_unsaved()
                if isinstance(error, OutputError):
                    raise
                raise OutputError(f"cannot save {self.path} and its history, {self._history.name}: {error}") from error

    def _forget_unsaved(self) -> None:
        """Memory may now be ahead of the disk, so all is read again at the next chance."""
        self._content, self._asides, self._revision = None, LabelTable(), 0
        if self.path.is_file():
            self._table = read_table(self.path)
        self._marks = {}
        self.version += 1

    def _catch_up(self, history: sqlite3.Connection) -> None:
        settings = {name: json.loads(value) for name, value in history.execute("SELECT name, value FROM settings")}
        latest = history.execute("SELECT coalesce(max(revision), 0) FROM edits").fetchone()[0]
        content = self.path.read_bytes() if self.path.exists() else None
        if content == self._content and latest <= self._revision and settings == self._settings:
            return
        # A table that vanishes while it is in use is written again.
        table = self._table if content is None else read_table(self.path)
        self._table, self._content, self._settings = table, content, settings
        self._apply([change for change in _changes(history, self._revision, latest) if is_aside(change.label)])
        held = latest if table.revision is None else table.revision
        missed = [change for change in _changes(history, held, latest) if not is_aside(change.label)]
        self._apply(missed)
        self._revision = max(latest, held)
        if missed or (content is None and latest):
            self._write()
        if missed:
            warn(f"{self.path} was saved from an older copy, so the labels made since were put back")

    def _apply(self, changes: list[Change]) -> None:
        self._asides.apply(change for change in changes if is_aside(change.label))
        self._table.apply(change for change in changes if not is_aside(change.label))
        self._marks = {}
        self.version += 1

    def _write(self) -> None:
        self._table.revision = self._revision
        self._table.write(self.path, self._rates)
        self._content = self.path.read_bytes()


def _undoing(changes: list[Change]) -> list[Change]:
    return [change.undone() for change in reversed(changes)]


def _changes(history: sqlite3.Connection, after: int, last: int) -> list[Change]:
    query = "SELECT changes FROM edits WHERE revision > ? AND revision <= ? ORDER BY revision"
    records = [record for (text,) in history.execute(query, (after, last)) for record in json.loads(text)]
    return [Change(ViewKey(*view), *rest) for view, *rest in records]
