import numpy as np
import pytest

from kinelex import Clip, Track, read_tracks
from kinelex.errors import DataError
from kinelex.subjects.points import as_track, body_parts
from kinelex.subjects.tracks import wrapped
from kinelex.video import write_video

PARTS = ["tail_base", "Nose", "left_forepaw", "neck", "tail_tip"]
SHAPE = np.array([-10, 10, 5 + 6j, 4, -20 + 9j])
CENTRES = np.array([40 + 30j, 100 + 80j]) + np.arange(50)[:, None] / 2
ANGLES = np.array([170, -60]) + np.arange(50)[:, None]
PLACES = CENTRES[..., None] + SHAPE * np.exp(1j * np.radians(ANGLES))[..., None]
POINTS = np.stack([PLACES.real, PLACES.imag], axis=-1)


@pytest.fixture
def video(tmp_path):
    write_video(tmp_path / "day1.mp4", np.zeros((50, 120, 160), np.uint8), 25)
    return tmp_path / "day1.mp4"


def deeplabcut(path, points=POINTS, likelihood=0.9, parts=PARTS, delimiter=","):
    columns = [("net", who, part, axis) for who in "ab" for part in parts for axis in ("x", "y", "likelihood")]
    rows = list(zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True))
    values = np.concatenate([points, np.broadcast_to(likelihood, points.shape[:3])[..., None]], axis=-1)
    rows += [[frame, *row.ravel()] for frame, row in enumerate(values)]
    text = "\n".join(delimiter.join(map(str, row)) for row in rows)
    path.write_text(text.replace(".", ",") if delimiter == ";" else text)
    return path


def check(tracks):
    assert tracks.names == ("a", "b")
    for subject, centre, angle in zip(tracks, CENTRES.T, ANGLES.T, strict=True):
        assert abs(subject.x + 1j * subject.y - centre).max() < 0.01
        assert abs(wrapped(subject.angle - angle)).max() < 0.01
        assert subject.length == pytest.approx(20, abs=0.01)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_deeplabcut_with_lost_points(video, delimiter):
    points, likelihood = POINTS.copy(), np.ones(POINTS.shape[:3])
    points[3, 0, 1] = 0
    points[8:13] = np.nan
    points[20, 1, 0], likelihood[20, 1, 0] = 3, 0.1
    deeplabcut(video.with_name("day1DLC_resnet50_x.csv"), points, likelihood, delimiter=delimiter)
    deeplabcut(video.with_name("day10DLC_resnet50_x.csv"), POINTS + 5)
    check(read_tracks(video.parent, video))


@pytest.mark.parametrize("name", ["day1.mp4.predictions.slp", "labels.v001.000_day1.analysis.h5", "day1.analysis.csv"])
def test_sleap(video, name):
    sleap_io = pytest.importorskip("sleap_io")
    tracks = [sleap_io.Track("a"), sleap_io.Track("b")]
    labels = sleap_io.Labels.from_numpy(POINTS, [sleap_io.Video(str(video))], sleap_io.Skeleton(list(PARTS)), tracks)
    save = {"slp": sleap_io.save_slp, "h5": sleap_io.save_analysis_h5, "csv": sleap_io.save_csv}[name.split(".")[-1]]
    save(labels, str(video.with_name(name)))
    check(read_tracks(video.parent, video))
    if name.endswith("slp"):
        with pytest.raises(DataError, match="160×120 video"):
            read_tracks(video.with_name(name), Clip(np.zeros((50, 240, 320), np.uint8), fps=25))


def test_long_gaps_stay_and_a_crop_selects(video):
    points = POINTS.copy()
    points[10:30, 0] = np.nan
    tracks = read_tracks(deeplabcut(video.with_suffix(".csv"), points), Clip(video, crop=(0, 0, 80, 60)))
    assert tracks.names == ("a",)
    assert np.flatnonzero(~tracks["a"].seen).tolist() == list(range(10, 30))
    with pytest.raises(DataError, match="it has a"):
        tracks["b"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"points": POINTS[:30]}, "has 30 frames"),
        ({"points": np.concatenate([POINTS, POINTS])}, "reaches frame 99"),
        ({"points": POINTS * 2}, "outside the 160×120 picture"),
        ({"parts": list("pqrst")}, "cannot tell head from tail"),
        ({"likelihood": 0.1}, "has no subject"),
    ],
)
def test_files_that_do_not_fit(video, changes, cause):
    with pytest.raises(DataError, match=cause):
        read_tracks(deeplabcut(video.with_suffix(".csv"), **changes), video)


@pytest.mark.parametrize("suffix", [".csv", ".slp", ".h5"])
def test_other_files_are_refused(video, suffix):
    video.with_suffix(suffix).write_text("start,end,label\n1,2,walk\n")
    with pytest.raises(DataError, match=r"is not a|extra"):
        read_tracks(video.with_suffix(suffix), video)


@pytest.mark.parametrize("seed", range(5))
def test_any_lost_body_point_shifts_nothing(seed):
    random = np.random.default_rng(seed)
    points = POINTS[:, 0].copy()
    points[random.permutation(50)[:20], random.integers(5, size=20)] = np.nan
    subject = as_track("a", np.arange(50) / 25, lambda start, stop: points[start:stop], body_parts(PARTS))
    assert abs(subject.x + 1j * subject.y - CENTRES[:, 0]).max() < 0.01


def test_poses_between_frames():
    x = np.array([0, 10, np.nan, 30])
    subject = Track("a", np.arange(4.0), x, x, np.array([170, -170, np.nan, 0]), x, np.array([0, 1, 0, 0], bool))
    poses = subject.at([0.25, 0.75, 1.25, 1.75, 3.5, 9])
    np.testing.assert_allclose(poses.x, [2.5, 7.5, 10, np.nan, 30, np.nan])
    np.testing.assert_allclose(poses.angle[:2], [175, -175])
    assert poses.doubtful.tolist() == [False, True, True, False, False, False]
