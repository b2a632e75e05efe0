"""A video again, with the model's verdict and the places behind it."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter
from matplotlib import style as styles
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageColor, ImageDraw, ImageFont

from kinelex.applying.explaining import Explanation
from kinelex.features.followed import Posture
from kinelex.features.shape import Shape
from kinelex.report.lettering import legible, plain
from kinelex.report.plots.style import INK, ORANGE, SKY
from kinelex.types import Array, Clip, Crop, Event, PathLike
from kinelex.video import header, write_video
from kinelex.video.colour import colour_frames, decoded_frames
from kinelex.video.compositing import Sheet

_ROWS = (240, 720)  # a video keeps its own height between these
_GROWN_ROWS = 360  # of a smaller one, so that the marks and the text are sharp
_WIDEST = 1920  # but a long thin region grows no further than this
_BOX_ROWS = 540  # of a followed subject
_FASTEST = 60.0
_SLACK = 0.1  # seconds; verdicts lie on the model's frames, which may begin after the video's and end before them
_FULL = 0.95  # the quantile of effects drawn at full strength; the largest is often far beyond the rest
_FAINTEST = 0.2  # of full strength; weaker places are not marked


class _Mark(NamedTuple):
    corners: tuple[float, ...]  # left, top, right and bottom, in fractions of the picture
    of_shape: bool
    strength: float


def write_overlay(path: PathLike, explanation: Explanation) -> None:
    """Write the explained video as H.264 in MP4, a frame at a time."""
    rate = min(header(explanation.clip).fps or _FASTEST, _FASTEST)
    write_video(path, _pages(explanation, rate), rate, quickly=True)


def overlay_frames(explanation: Explanation, fps: float) -> Iterator[Array]:
    """The overlay's RGB frames, `fps` a second: a caption above the picture, and a box on each place that counted."""
    return (page.to_ndarray(format="rgb24") for page in _pages(explanation, fps))


def _pages(explanation: Explanation, fps: float) -> Iterator[VideoFrame]:
    clip = explanation.clip
    rows = _rows_of(clip)
    own_rows = rows if clip.focus else min((clip.crop or header(clip)).height, rows)
    painted = partial(colour_frames, clip, own_rows, fps, head_up=explanation.head_up)
    with closing(painted()) as frames:
        columns = max(round(rows * next(frames).shape[1] / own_rows) // 2 * 2, 2)
    pictures = decoded_frames(clip, fps) or (VideoFrame.from_ndarray(frame, "rgb24") for frame in painted())
    subject = f"{legible(clip.subject)}: " if clip.subject else ""
    marks, verdicts = _Marks(explanation), explanation.verdicts
    starts, ends = np.array([(verdict.start, verdict.end) for verdict in verdicts]).reshape(-1, 2).T
    sheet = lru_cache(maxsize=1)(partial(_sheet, VideoReformatter(), rows))
    for index, picture in enumerate(pictures):
        time = (clip.start or 0.0) + (index + 0.5) / fps
        away = np.maximum(starts - time, time - ends).clip(min=0)
        current = [verdicts[i] for i in np.flatnonzero(away <= away.min(initial=_SLACK))]
        text = subject + _caption_text(current, bool(verdicts)) + _warning(clip, time)
        yield sheet(columns, text, marks.at(time)).over(picture)


def _sheet(scaler: VideoReformatter, rows: int, columns: int, text: str, marks: tuple[_Mark, ...]) -> Sheet:
    """All but the picture, which has these rows and columns."""
    text_rows = rows if rows >= _ROWS[0] else _GROWN_ROWS
    caption = _caption(text, max(columns, text_rows), text_rows // 18 * 2)
    window = Crop((caption.width - columns) // 4 * 2, caption.height, columns, rows)
    drawn = Image.new("RGBA", (columns, rows))
    for _, alike in groupby(marks, lambda mark: mark.of_shape):  # a box lets the disc under it show
        layer = Image.new("RGBA", drawn.size)
        pen = ImageDraw.Draw(layer)
        for corners, of_shape, strength in alike:
            _draw_mark(pen, np.multiply(corners, [columns, rows, columns, rows]).tolist(), strength, of_shape)
        drawn = Image.alpha_composite(drawn, layer)
    page = Image.new("RGBA", (caption.width, caption.height + rows), INK)
    page.paste(caption)
    page.paste(drawn, (window.x, window.y))
    return Sheet(page, window, scaler)


def _rows_of(clip: Clip) -> int:
    if clip.focus:
        return _BOX_ROWS
    picture = clip.crop or header(clip)
    rows = _GROWN_ROWS if picture.height < _ROWS[0] else picture.height
    rows = min(rows, _ROWS[1], _WIDEST * picture.height // picture.width)
    return max(rows // 2 * 2, 2)


def _warning(clip: Clip, time: float) -> str:
    shares = clip.focus.marks(time, time) if clip.focus else {}
    if shares.get("unseen"):
        return "  (not seen)"
    return "  (in doubt)" if shares.get("doubtful") else ""


def _caption_text(current: Sequence[Event], any_verdict: bool) -> str:
    if not current:
        return "–" if any_verdict else "No action found"
    return " + ".join(f"{legible(event.label)}  {_confidence_text(event.confidence)}" for event in current)


def _confidence_text(confidence: float) -> str:
    """Never "100%", which would claim certainty."""
    return ">99%" if confidence >= 0.995 else f"{confidence:.0%}"


class _Marks:
    """The places worth a box, each with its effect on a scale where ±1 is drawn at full strength."""

    def __init__(self, explanation: Explanation) -> None:
        places, effects = explanation.places, explanation.effects
        order = np.argsort(places[:, 0], kind="stable")
        places, strengths = places[order], effects[order].astype(float)
        cuts = np.searchsorted(places[:, :2].mean(axis=1), sorted(verdict.start for verdict in explanation.verdicts))
        for own in np.split(strengths, cuts[1:]):  # each verdict has its own scale, or a loud one would hide the others
            if own.any():
                own /= np.quantile(np.abs(own[own != 0]), _FULL, method="higher")
        kept = np.abs(strengths) >= _FAINTEST
        self._places, self._strengths = places[kept], strengths[kept]
        self._of_shape = np.isin(explanation.streams, [Shape.kind, Posture.kind])[order][kept]
        self._starts = np.ascontiguousarray(self._places[:, 0])
        self._longest = float((places[:, 1] - places[:, 0]).max(initial=0))

    def at(self, time: float) -> tuple[_Mark, ...]:
        """Discs come first, so that none hides the sign of a box."""
        near = slice(*np.searchsorted(self._starts, [time - self._longest, time], side="right"))
        totals: dict[tuple[tuple[float, ...], bool], float] = {}
        columns = (self._places[near].tolist(), self._strengths[near].tolist(), self._of_shape[near].tolist())
        for (_, end, top, left, bottom, right), strength, of_shape in zip(*columns, strict=True):
            if time < end:
                place = (left, top, right, bottom), of_shape
                totals[place] = totals.get(place, 0.0) + strength
        marks = (_Mark(*place, strength) for place, strength in totals.items())
        return tuple(sorted(marks, key=lambda mark: not mark.of_shape))


def _draw_mark(pen: ImageDraw.ImageDraw, box: Sequence[float], strength: float, of_shape: bool) -> None:
    """A box for motion or a disc for shape or posture, with a plus or a minus, so that colour is not the only cue."""
    unit = max(round((box[3] - box[1]) / 30), 1)
    left, top = round(box[0]) + unit // 2, round(box[1]) + unit // 2
    right, bottom = max(round(box[2]) - unit, left), max(round(box[3]) - unit, top)
    colour, weight = ImageColor.getrgb(SKY if strength > 0 else ORANGE), min(abs(strength), 1.0)
    outlined = pen.ellipse if of_shape else pen.rectangle
    outlined((left, top, right, bottom), (*colour, round(120 * weight)), (*colour, round(130 + 125 * weight)), unit)
    if of_shape:  # its sign lies in the middle, clear of that of a box in the same place
        left, top = (left + right - 7 * unit) // 2, (top + bottom - 7 * unit) // 2
    pen.rectangle((left, top, left + 7 * unit - 1, top + 7 * unit - 1), colour)
    pen.rectangle((left + unit, top + 3 * unit, left + 6 * unit - 1, top + 4 * unit - 1), INK)
    if strength > 0:
        pen.rectangle((left + 3 * unit, top + unit, left + 4 * unit - 1, top + 6 * unit - 1), INK)


@lru_cache(maxsize=8)
def _caption(text: str, width: int, height: int) -> Image.Image:
    """The verdict on the left and the key on the right. Matplotlib sets the verdict, since it can mix fonts."""
    gap, key_font = height // 4, ImageFont.load_default(0.42 * height)
    with styles.context("default"):
        figure = Figure((width / 64, height / 64), 64, facecolor=INK)
        canvas, room = FigureCanvasAgg(figure), width - 2 * gap - 4 * height
        verdict = figure.text(gap / width, 0.32, text, color="white", size=0.6 * height, **plain(text))
        verdict.set_fontsize(0.6 * height * min(room / verdict.get_window_extent().width, 1.0))
        canvas.draw()  # type: ignore[no-untyped-call]
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
    pen, right = ImageDraw.Draw(image), float(width)
    for word, colour in (("- against", ORANGE), ("+ for", SKY)):
        right -= 1.5 * gap
        pen.text((right, 0.68 * height), word, colour, key_font, "rs")
        right -= pen.textlength(word, key_font)
    return image
