"""The process that compiles the kernels learns what later ones learn, which load them."""

import os
import subprocess
import sys
from pathlib import Path

LEARN = """
import gc, hashlib, sys
gc.disable()
from pathlib import Path
from small_methods import SMALL_METHODS
import numpy as np
import kinelex
from kinelex.demo import draw_clip

actions = ["wave", "walk", "squat"] * 3
clips = [kinelex.Clip(draw_clip(action, figure), fps=25) for figure, action in enumerate(actions)]
saved = Path(sys.argv[2])
for name, method in SMALL_METHODS.items():
    kinelex.Recognizer(method, n_jobs=int(sys.argv[1]), cache=False).fit(clips, actions).save(saved)
    print(name, hashlib.sha256(saved.read_bytes()).hexdigest())
# Where a video turns back, two frames' responses tie but for rounding, so a last bit that differs moves a point.
noise = np.random.default_rng(0).integers(0, 255, (6, 30, 30), np.uint8).repeat(4, 1).repeat(4, 2)
ties = kinelex.Clip(np.concatenate([noise, noise[::-1]] * 3), fps=25)
for kind in ("stip", "dense"):
    features = kinelex.extract(ties, kind, cache=False)
    arrays = [features.time, features.position, features.strength, *features.channels.values()]
    print(kind, hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest())
"""


def learned(jobs, folder):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("OPENBLAS", "OMP"))}
    environment["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    command = [sys.executable, "-c", LEARN, str(jobs), str(folder / "model.kinelex")]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.splitlines()


def test_the_run_that_compiles_gives_the_features_and_models_of_later_runs(tmp_path):
    compiling = learned(2, tmp_path)
    assert len(compiling) == 5 and any((tmp_path / "kernels").rglob("*.nbc"))
    assert learned(1, tmp_path) == compiling
    assert learned(2, tmp_path) == compiling


def test_importing_registers_nothing_with_numba():
    code = """
from numba.core import event
event.register = None
from kinelex import Recognizer, extract
"""
    subprocess.run([sys.executable, "-c", code], check=True)
