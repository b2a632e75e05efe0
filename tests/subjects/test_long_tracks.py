import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinelex
from kinelex import Clip, Track, Tracks, Views
from kinelex.subjects import following, pages, tracks, write_tracks
from kinelex.subjects.blobs import ACROSS, ALONG, BODY_VALUES, SHADE, X, Y
from kinelex.subjects.focus import Course
from kinelex.subjects.pages import Pages, rows_of

FIELDS = ("times", "x", "y", "angle", "length", "doubtful")


@given(st.lists(st.integers(0, 9), min_size=1, max_size=8), st.integers(-2, 40), st.integers(0, 12))
def test_pages_give_the_rows_around_any_time(sizes, start, width):
    rows = rows_of(time=np.arange(sum(sizes) + 1.0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "PAGE_ROWS", 4)
        paged = pickle.loads(pickle.dumps(Pages(np.split(rows, np.cumsum(sizes)))))
    times = rows["time"].tolist()
    before, after = [t for t in times if t < start][-1:], [t for t in times if t > start + width][:1]
    inside = [t for t in times if start <= t <= start + width]
    assert paged.around(start, start + width)["time"].tolist() == before + inside + after
    assert np.concatenate(list(paged))["time"].tolist() == times


@pytest.mark.parametrize("page_rows", [1, 7, 50])
def test_the_size_of_pages_changes_nothing(film, monkeypatch, tmp_path, page_rows):
    """Two meet head on, lie on each other and go back, and one is lost briefly and then for long."""
    away = 55 * abs(np.linspace(-1, 1, 120))
    paths = np.array([80 + 60j - away, 80 + 60j + away])
    paths[0, [*range(10, 14), *range(85, 105)]] = np.nan
    clip = Clip(film(paths, angles=0.0, sizes=[0.85, 1.15]), fps=15)
    times = np.arange(-1, 9, 0.05)

    def found(cache):
        for view in Views(follow=2, cache=cache).of(clip):
            yield from (getattr(view.focus.track, name) for name in FIELDS)
            yield from np.array([view.focus.pose(time) for time in times])
            yield from (view.focus.marked(mark) for mark in ("doubtful", "unseen"))

    whole = list(found(cache=False))
    monkeypatch.setattr(pages, "PAGE_ROWS", page_rows)
    monkeypatch.setenv("KINELEX_CACHE_DIR", str(tmp_path))
    for _ in ("tracked", "from the cache"):
        for own, expected in zip(found(cache=True), whole, strict=True):
            np.testing.assert_allclose(own, expected, atol=1e-4)
        monkeypatch.setattr(following, "read_views", None)


@given(st.lists(st.booleans(), min_size=2, max_size=30), st.integers(-3, 32), st.integers(1, 10))
def test_marks_count_frames(flags, start, width):
    flags, frames = np.array(flags), np.arange(len(flags), dtype=float)
    x = np.where(flags, np.nan, 1)
    course = Course(Track("a", frames + 3, x, x, x, x, flags))
    asked = np.arange(start, start + width)
    is_inside = (asked >= 0) & (asked < len(flags))
    flagged = is_inside & flags[asked.clip(0, len(flags) - 1)]
    assert course.doubtful.share(start + 3, start + 3 + width) == pytest.approx(flagged.mean())
    assert course.unseen.share(start + 3, start + 3 + width) == pytest.approx((flagged | ~is_inside).mean())
    assert course.unseen.hold(asked + 3.0).tolist() == (flagged | ~is_inside).tolist()


def growth(work, short):
    """Bytes of peak memory for each further frame, from a `short` run to one of ten times its frames."""
    peaks = []
    for frames in (short, short, 10 * short):  # the first loads the kernels
        run = work(frames)
        tracemalloc.start()
        run()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return (peaks[2] - peaks[1]) / (9 * short)


def circling(times):
    return 60 + 60j + np.array([[20], [40]]) * np.exp(1j * times)


def test_ten_times_the_frames_take_no_more_memory(film, monkeypatch, tmp_path):
    """From the sightings on, which the tracker makes from one block of frames at a time. A pose is 25 bytes."""
    clip = Clip(film(circling(np.arange(30) / 5)), fps=25)

    def sightings(frames):
        for first in range(0, frames, 256):
            times = np.arange(first, first + 256) / 25
            bodies = np.zeros((256, 2, BODY_VALUES), np.float32)
            bodies[..., X], bodies[..., Y] = circling(times).real.T, circling(times).imag.T
            bodies[..., [ALONG, ACROSS, SHADE]] = 25, 4, 0.5
            yield 0, rows_of(time=times, bodies=bodies, doubtful=np.repeat(times[:, None] % 60 < 1, 2, axis=1))

    def work(frames):
        monkeypatch.setattr(following, "_sightings", lambda *_: sightings(frames))
        monkeypatch.setenv("KINELEX_CACHE_DIR", str(tmp_path / str(len(list(tmp_path.iterdir())))))
        return run

    def run():
        for _ in ("tracked", "from the cache"):
            for view in Views(follow=2).of(clip):
                assert view.focus.digest
                assert view.focus.marks(0, 60)["doubtful"] == 0.017

    surveyed = following._surveyed(clip, [None], 2)
    monkeypatch.setattr(following, "_surveyed", lambda *_: surveyed)
    assert growth(work, 10_240) < 2


def test_tables_are_written_and_read_in_flat_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(pages, "PAGE_ROWS", 256)
    monkeypatch.setattr(tracks, "MOST_SAMPLES", 256)

    def work(frames):
        clip = Clip(np.broadcast_to(np.zeros((120, 160), np.uint8), (frames, 120, 160)), fps=25)
        times = np.arange(frames) / 25
        path = circling(times)[0]
        written = Tracks(clip, (Track("a", times, path.real, path.imag, times % 90, 20 + 0 * times, times < 0),))

        def run():
            write_tracks(tmp_path / "tracks.csv", written)
            assert kinelex.read_tracks(tmp_path / "tracks.csv", clip)["a"].pages.rows == frames

        return run

    assert growth(work, 1500) < 4
