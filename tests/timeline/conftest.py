import numpy as np
import pytest

from kinelex.demo import draw_recording
from kinelex.video import write_video


@pytest.fixture(scope="session")
def annotated(tmp_path_factory):
    """A table of bouts in four recordings of 32 s."""
    folder, rows = tmp_path_factory.mktemp("annotated"), ["path,start,end,label"]
    for figure in range(4):
        actions = np.random.default_rng(figure).permutation(["wave", "walk", "squat"] * 2)
        script = [(None, 2), *(step for action in actions for step in ((action, 3), (None, 2)))]
        write_video(folder / f"day{figure}.mp4", draw_recording(script, figure), 25)
        rows += [f"day{figure}.mp4,{2 + 5 * i},{5 + 5 * i},{action}" for i, action in enumerate(actions)]
    (folder / "bouts.csv").write_text("\n".join(rows))
    return folder / "bouts.csv"
