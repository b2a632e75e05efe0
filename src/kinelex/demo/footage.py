"""The demo's files."""

from pathlib import Path
from typing import NamedTuple

from kinelex.datasets import write_csv
from kinelex.demo.figures import ACTIONS, FPS, draw_clip, draw_recording
from kinelex.parallel import map_threads
from kinelex.types import PathLike
from kinelex.video import write_video

SCRIPT = (
    (None, 2),
    ("walk", 3),
    (None, 2),
    ("wave", 4),
    (None, 2),
    ("squat", 4),
    ("jump", 4),
    (None, 2),
    ("kick", 3),
    (None, 2),
)
_FIGURES = 6


class Footage(NamedTuple):
    """A `table` of labelled clips, and a `new_clip` of a kick and a `recording` of `SCRIPT` by figures not in it."""

    table: Path
    new_clip: Path
    recording: Path


def write_footage(folder: PathLike, seed: int = 0) -> Footage:
    """Draw the clips into a folder."""
    folder, first = Path(folder), seed * (_FIGURES + 2)
    footage = Footage(folder / "clips.csv", folder / "new-clip.mp4", folder / "recording.mp4")
    rows = [(f"clips/{action}/figure{n + 1}_{action}.mp4", action, n) for action in ACTIONS for n in range(_FIGURES)]
    list(
        map_threads(
            lambda row: write_video(folder / row[0], draw_clip(row[1], first + row[2]), FPS), rows, "Drawing clips"
        )
    )
    write_csv(footage.table, ["path", "label", "group"], [(path, action, f"figure{n + 1}") for path, action, n in rows])
    write_video(footage.new_clip, draw_clip("kick", first + _FIGURES, seconds=3, rows=360), FPS)
    write_video(footage.recording, draw_recording(SCRIPT, first + _FIGURES + 1), FPS)
    return footage
