import csv

import numpy as np
import pytest

import kinelex
from kinelex import Clip
from kinelex.cli import main
from kinelex.errors import SettingError
from kinelex.subjects import follow, following, track_regions
from kinelex.subjects.scene import survey
from kinelex.subjects.tracks import wrapped
from kinelex.types import Crop
from kinelex.video import probe, write_video

STEPS = np.linspace(0, 1, 60)
CIRCLE = 80 + 60j + 35 * np.exp(5j * STEPS)


def errors(tracks, paths):
    """Distances `(subjects, t)`, with subjects paired in the first frame."""
    found = np.array([subject.x + 1j * subject.y for subject in tracks])
    return np.array([abs(found[abs(found[:, 0] - path[0]).argmin()] - path) for path in paths])


@pytest.mark.parametrize("polarity", [1, -1])
@pytest.mark.parametrize("length", [10, 20, 44])
def test_pose_at_any_size_and_contrast(film, polarity, length):
    (subject,) = kinelex.track(Clip(film([CIRCLE], length=length, polarity=polarity), fps=25))
    assert errors([subject], [CIRCLE]).max() < 0.1 * length
    assert abs(wrapped(subject.angle - np.degrees(5 * STEPS) - 90)).max() < 15
    assert subject.body_length == pytest.approx(length, rel=0.15)


@pytest.mark.parametrize("seed", range(8))
def test_names_hold_through_a_crossing(film, seed):
    random = np.random.default_rng(seed)
    directions = random.uniform(0, 6.28) + np.array([0, random.uniform(1, 5.2)])
    paths = 80 + 60j + np.exp(1j * directions)[:, None] * (STEPS - 0.5) * 90
    tracks = kinelex.track(Clip(film(paths, polarity=(-1) ** seed, seed=seed), fps=25), 2)
    assert errors(tracks, paths)[:, -10:].max() < 2
    for subject in tracks:
        assert subject.doubtful[28:32].any()
        assert not subject.doubtful[:10].any()


def test_looks_undo_a_mix_up(film):
    """Two meet head on, lie on each other, and go back, which motion alone takes for passing."""
    away = 55 * abs(np.linspace(-1, 1, 120))
    paths = [80 + 60j - away, 80 + 60j + away]
    tracks = kinelex.track(Clip(film(paths, angles=0.0, sizes=[0.85, 1.15]), fps=15), 2)
    assert errors(tracks, paths)[:, -20:].max() < 2


@pytest.mark.parametrize("polarity", [1, -1])
@pytest.mark.parametrize("leaves", [0.8, 1.0])
def test_resting_subjects_are_kept_from_the_first_frame(film, polarity, leaves):
    paths = [20 + 25j + 120 * STEPS, 40 + 90j + 300 * (STEPS - leaves).clip(min=0)]
    tracks = kinelex.track(Clip(film(paths, angles=0.0, polarity=polarity), fps=25), 2)
    assert errors(tracks, paths).max() < 2


def test_a_still_subject_is_found_and_an_empty_cage_is_empty(film):
    frames = film([np.full(20, 40 + 60j)], angles=1.0, polarity=-1)
    full, empty = track_regions(Clip(frames, fps=25), [Crop(0, 0, 80, 120), Crop(80, 0, 80, 120)], 1)
    assert errors(full, [np.full(20, 40 + 60j)]).max() < 1
    assert not empty["1"].seen.any()


def test_hidden_subjects_are_not_seen_whatever_the_light(film):
    path = np.where((STEPS > 0.3) & (STEPS < 0.6), np.nan, CIRCLE)
    frames = film([path], angles=0.0) + (50 * STEPS).astype(np.uint8)[:, None, None]
    assert np.array_equal(kinelex.track(Clip(frames, fps=25))["1"].seen, np.isfinite(path))


def test_a_tube_alone_among_others_and_streamed(film):
    paths = [20 + 10j + 360 * STEPS, 380 + 30j - 200 * STEPS]
    frames, crops = film(paths, shape=(40, 400), length=14), [Crop(0, 0, 400, 20), Crop(0, 20, 400, 20)]
    together = track_regions(Clip(frames, fps=25), crops, 1, cache=False)[1]
    clip = Clip(frames, fps=25, crop=crops[1])
    assert errors(together, paths[1:]).max() < 1.5
    assert np.array_equal(together["1"].x, kinelex.track(clip, cache=False)["1"].x)
    assert np.concatenate([part["1"].x for part in follow(clip)]) == pytest.approx(paths[1].real, abs=1.5)


def test_tracks_are_cached(film, monkeypatch):
    clip = Clip(film([np.where(STEPS > 0.9, np.nan, CIRCLE)], angles=0.0), fps=25)
    first = kinelex.track(clip)["1"]
    monkeypatch.setattr(following, "read_views", None)
    again = kinelex.track(clip)["1"]
    for name in ("times", "x", "y", "angle", "length", "doubtful"):
        np.testing.assert_array_equal(getattr(again, name), getattr(first, name))
    with pytest.raises(TypeError):
        kinelex.track(clip, 2)


def test_the_count_is_checked(film):
    with pytest.raises(SettingError, match="from 1 to 50"):
        kinelex.track(Clip(film([CIRCLE]), fps=25), 0)


def test_command(film, tmp_path):
    paths = [15 + 30j + 130 * STEPS, 145 + 90j - 130 * STEPS]
    video, table, overlay = (str(tmp_path / name) for name in ("a.mp4", "tracks.csv", "shown.mp4"))
    write_video(video, film(paths), 25)
    crops = ["--crop", "@top=0,0,160,60", "--crop", "0,60,160,60"]
    assert main(["track", video, "--follow", "1", *crops, "-o", table, "--overlay", overlay]) == 0
    rows = list(csv.reader((tmp_path / "tracks.csv").read_text().splitlines()))
    assert rows[0][:7] == ["path", "time", "subject", "x", "y", "angle", "length"]
    assert rows[1][:3] == ["a.mp4", "0.0", "'@top"]
    tracks = kinelex.read_tracks(table, video)
    assert tracks.names == ("@top", "region2")
    assert errors(tracks, paths).max() < 2
    assert probe(overlay).frames == 60
    assert main(["track", video, "missing.mp4", "--follow", "2", "-o", table]) == 1
    assert kinelex.read_tracks(table, video).names == ("1", "2")


def test_a_subject_asleep_against_the_wall_of_its_tube(film):
    path = np.full(20, 100 + 28j)
    tracks = kinelex.track(Clip(film([path], angles=0.0, shape=(30, 300), polarity=-1), fps=25))
    assert errors(tracks, [path]).max() < 2
    assert tracks.guessed == 1


@pytest.mark.parametrize("polarity", [1, -1])
def test_a_faint_subject_beside_a_clear_one(film, polarity):
    paths = np.array([40 + 60j + 25 * np.exp(5j * STEPS), 120 + 60j + 20 * np.exp(4j * STEPS)])
    frames = film(paths).astype(float)
    frames[..., 80:] = 60 + 0.28 * (frames[..., 80:] - 60)
    frames = frames if polarity > 0 else 255 - frames
    assert errors(kinelex.track(Clip(frames.astype(np.uint8), fps=25), 2), paths).max() < 2


def test_a_faint_wing_does_not_turn_the_body(film):
    path, is_raised = 30 + 60j + 100 * STEPS, STEPS > 0.7
    body = film([path], angles=0.0, length=30)
    wing = film([np.where(is_raised, path - 5 + 12j, np.nan)], angles=2.0, length=24)
    frames = np.maximum(body, 60 + 0.62 * (wing - 60.0)).astype(np.uint8)
    (subject,) = kinelex.track(Clip(frames, fps=25))
    assert abs(subject.angle[is_raised]).max() < 12
    assert abs(subject.y[is_raised] - 60).mean() < 1.5


def test_a_subject_that_leaves_late_shows_the_floor_that_it_hid(film):
    path = np.where(STEPS < 0.93, 50 + 60j, 50 + 73j)
    body, tail = film([path], angles=0.0, length=30), film([path - 12], angles=0.0, length=20)
    frames = np.maximum(body, 60 + 0.3 * (tail - 60.0)).astype(np.float32) / 255
    frames[STEPS >= 0.93, 58:62, 48:52] = 0.1
    assert survey(frames[::4], 1).background[58:62, 48:52] == pytest.approx(0.1, abs=0.02)
