"""Each finished recording's scores on disk, so that a long job goes on where it stopped, and none is read twice."""

from collections import deque
from collections.abc import Sequence

from kinelex import __version__
from kinelex._utils.archive import FileKind, fingerprint
from kinelex._utils.cache import Cache, code_version
from kinelex._utils.progress import warn
from kinelex.applying.scoring import Scored
from kinelex.errors import OutputError
from kinelex.model.model import Model
from kinelex.types import Clip
from kinelex.video.identity import identify

_SCORES = FileKind("scores", 2, (Scored,))
_SCORING_CODE = ("applying", "classify", "coding", "encodings", "features", "model", "networks", "subjects")


class Journal:
    """Finds a recording by its path, size and times of change: hashing hundreds of hours would take too long."""

    def __init__(self, model: Model, caches: Sequence[Cache], clips: Sequence[Clip]) -> None:
        self._caches = caches
        self._maker = caches and (fingerprint(model), __version__, code_version(*_SCORING_CODE))
        self._identities = {clip: identify(clip, by_content=False) for clip in clips if caches}
        self._unsaved: deque[tuple[object, Scored]] = deque()

    def load(self, clip: Clip) -> Scored | None:
        """Scores from a later folder are copied to the earlier ones, which then do without it."""
        if not (identity := self._identities.get(clip)):
            return None
        key = (identity.key(clip), self._maker)
        for number, cache in enumerate(self._caches):
            if isinstance(scored := cache.load(_SCORES, key), Scored):
                for earlier in self._caches[:number]:
                    earlier.store(_SCORES, key, scored, _size(scored))
                return scored
        return None

    def store(self, clip: Clip, scored: Scored) -> None:
        """What cannot be saved now, as on a full disk, is tried again with the next recording."""
        identity = self._identities.get(clip)
        if not identity or not identity.is_current() or scored.error:
            return
        was_failing = bool(self._unsaved)
        self._unsaved.append(((identity.key(clip), self._maker), scored))
        try:
            while self._unsaved:
                self._save(*self._unsaved[0])
                self._unsaved.popleft()
        except OutputError as error:
            if not was_failing:
                warn(f"finished recordings are not being saved, so a stopped run would read them again: {error}")

    def _save(self, key: object, scored: Scored) -> None:
        """One copy is enough to go on from."""
        errors = []
        for cache in self._caches:
            try:
                cache.write(_SCORES, key, scored, _size(scored))
            except OutputError as error:
                errors.append(error)
        if len(errors) == len(self._caches):
            raise errors[0]


def _size(scored: Scored) -> int:
    return 2 * scored.scores.nbytes
