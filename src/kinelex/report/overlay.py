"""A video again, with the model's verdict and the places behind it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from matplotlib import style as styles
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageColor, ImageDraw, ImageFont

from kinelex.applying.explaining import Explanation
from kinelex.features.followed import Posture
from kinelex.features.shape import Shape
from kinelex.report.lettering import legible, plain
from kinelex.report.plots.style import INK, ORANGE, SKY
from kinelex.types import Array, Clip, Event, PathLike
from kinelex.video import header, write_video
from kinelex.video.colour import colour_frames

_ROWS = (360, 720)  # small videos grow, so that the marks and the text are sharp
_WIDEST = 1920  # but a long thin region grows no further than this
_BOX_ROWS = 540  # of a followed subject
_FASTEST = 60.0
_SLACK = 0.1  # seconds; verdicts lie on the model's frames, which may begin after the video's and end before them
_FULL = 0.95  # the quantile of effects drawn at full strength; the largest is often far beyond the rest
_FAINTEST = 0.2  # of full strength; weaker places are not marked


def write_overlay(path: PathLike, explanation: Explanation) -> None:
    """Write the explained video as H.264 in MP4, a frame at a time."""
    rate = min(header(explanation.clip).fps or _FASTEST, _FASTEST)
    write_video(path, overlay_frames(explanation, rate), rate)


def overlay_frames(explanation: Explanation, fps: float) -> Iterator[Array]:
    """The overlay's RGB frames, `fps` a second: a caption above the picture, and a box on each place that counted."""
    clip = explanation.clip
    rows = _rows_of(clip)
    text_rows = max(rows, _ROWS[0])
    subject = f"{legible(clip.subject)}: " if clip.subject else ""
    marks, verdicts = _Marks(explanation), explanation.verdicts
    starts, ends = np.array([(verdict.start, verdict.end) for verdict in verdicts]).reshape(-1, 2).T
    for index, frame in enumerate(colour_frames(clip, rows, fps, head_up=explanation.head_up)):
        time = (clip.start or 0.0) + (index + 0.5) / fps
        picture = Image.fromarray(frame)
        marks.draw(picture, time)
        away = np.maximum(starts - time, time - ends).clip(min=0)
        current = [verdicts[i] for i in np.flatnonzero(away <= away.min(initial=_SLACK))]
        text = subject + _caption_text(current, bool(verdicts)) + _warning(clip, time)
        caption = _caption(text, max(picture.width, text_rows), text_rows // 18 * 2)
        page = Image.new("RGB", (caption.width, caption.height + rows), INK)
        page.paste(caption)
        page.paste(picture, ((page.width - picture.width) // 2, caption.height))
        yield np.asarray(page)


def _rows_of(clip: Clip) -> int:
    if clip.focus:
        return _BOX_ROWS
    picture = clip.crop or header(clip)
    rows = min(np.clip(picture.height, *_ROWS), _WIDEST * picture.height / picture.width)
    return max(int(rows) // 2 * 2, 2)


def _warning(clip: Clip, time: float) -> str:
    shares = clip.focus.marks(time, time) if clip.focus else {}
    return "  (not seen)" if shares.get("unseen") else "  (in doubt)" if shares.get("doubtful") else ""


def _caption_text(current: Sequence[Event], any_verdict: bool) -> str:
    if not current:
        return "–" if any_verdict else "No action found"
    return " + ".join(f"{legible(event.label)}  {event.confidence:.0%}" for event in current)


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

    def draw(self, picture: Image.Image, time: float) -> None:
        near = slice(*np.searchsorted(self._starts, [time - self._longest, time], side="right"))
        boxes: dict[tuple[tuple[float, ...], bool], float] = {}
        marks = zip(self._places[near], self._strengths[near], self._of_shape[near], strict=True)
        for (_, end, top, left, bottom, right), strength, of_shape in marks:
            if time < end:
                box = (left * picture.width, top * picture.height, right * picture.width, bottom * picture.height)
                boxes[box, of_shape] = boxes.get((box, of_shape), 0.0) + strength
        pen = ImageDraw.Draw(picture, "RGBA")
        for (place, of_shape), strength in boxes.items():
            _draw_mark(pen, place, strength, of_shape)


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
