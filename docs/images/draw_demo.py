"""Redraw demo.png from the demo's own footage: python docs/images/draw_demo.py"""

import io
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch
from PIL import Image

from kinelex import Recognizer, load_dataset
from kinelex.demo import FPS, draw_recording, write_footage
from kinelex.report import overlay_frames, plot_timeline
from kinelex.video import write_video

SCRIPT = [step for action in ("wave", "squat", "kick", "jump", "walk") for step in ((None, 2), (action, 4))]
UNSEEN_FIGURE = 6
FRAMES_A_SECOND = 5

with tempfile.TemporaryDirectory() as folder:
    footage = write_footage(folder)
    write_video(footage.recording, draw_recording([*SCRIPT, (None, 2)], UNSEEN_FIGURE, rows=360), FPS)
    model = Recognizer(cache=False).fit(load_dataset(footage.table))
    (timeline,) = model.timelines([footage.recording])
    explanation = model.explain(footage.recording)
    frames = list(overlay_frames(explanation, FRAMES_A_SECOND))

figure = Figure((10, 3.7), dpi=160, layout="constrained")
grid = figure.add_gridspec(2, len(timeline.events), height_ratios=(1.1, 1))
below = plot_timeline(timeline, figure.add_subplot(grid[1, :]))
for column, event in enumerate(timeline.events):
    moments = explanation.places[:, :2].mean(axis=1)
    inside = moments[(moments > event.start + 1) & (moments < event.end - 1)]
    clearest = max(inside, key=lambda moment: explanation.effects[moments == moment].sum())
    above = figure.add_subplot(grid[0, column])
    above.imshow(frames[int(clearest * FRAMES_A_SECOND)])
    above.set_axis_off()
    bar = (clearest, timeline.labels.index(event.label) - 0.32)
    figure.add_artist(ConnectionPatch((0.5, 0), bar, above.transAxes, below.transData, color="0.6", linewidth=0.7))

drawn = io.BytesIO()
figure.savefig(drawn, format="png")
image = Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=50)
image.save(Path(__file__).with_name("demo.png"), optimize=True)
