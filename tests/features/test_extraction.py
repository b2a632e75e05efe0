import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import Clip, Dense, KinelexError, Stip, extract, load_features, save_features
from kinelex._utils import archive
from kinelex.demo import draw_clip
from kinelex.errors import OutputError, SettingError
from kinelex.features import histograms, hoghof
from kinelex.features.points import join
from kinelex.features.spans import seekable_lengths
from kinelex.features.streaming import Feed, extract_feeds
from kinelex.video import FrameBlock

both = pytest.mark.parametrize("kind", ["stip", "dense"])


@pytest.fixture(scope="module")
def frames():
    return draw_clip("kick", 0)[..., 1]


def points(frames, settings, **part):
    return extract(Clip(frames, fps=25, **part), settings, cache=False)


@both
def test_points_lie_on_the_figure_and_reach_both_ends(kind):
    frames = draw_clip("walk", 0)[..., 1]
    found = points(frames, kind)
    columns = np.flatnonzero((np.ptp(frames, axis=0) > 30).any(axis=0))
    assert columns[0] - 30 < found.position[:, 1].min() < found.position[:, 1].max() < columns[-1] + 30
    assert found.time[0] <= 4 / 25
    assert found.time[-1] >= 45 / 25
    assert (found.start, found.end) == (0, 2)


@both
def test_a_still_noisy_scene_has_no_points(kind, frames):
    noisy = frames[0] + np.random.default_rng(0).normal(0, 1.5, frames.shape)
    assert len(points(noisy.clip(0, 255).astype(np.uint8), kind)) == 0


@both
@pytest.mark.parametrize("shape", [(2, 120, 160), (5, 17, 9), (3, 8, 300)])
def test_videos_smaller_than_the_filters(kind, shape):
    found = points(np.random.default_rng(0).integers(0, 255, shape, np.uint8), kind)
    found.check()
    assert found.end == shape[0] / 25


@pytest.mark.parametrize("settings", [Stip(adapt=True), Dense()])
def test_dim_footage_gives_the_same_points(settings, frames):
    bright, dim = points(frames, settings), points(frames.astype(np.uint16) * 8, settings)
    assert len(bright) > 50
    assert np.array_equal(bright.position, dim.position)


@pytest.mark.parametrize("settings", [Stip(), Dense()])
def test_a_part_has_the_points_of_the_whole_beyond_the_filters_reach(settings):
    frames = draw_clip("jump", 1, seconds=6)[..., 1]
    inside = ((32 + settings.reach) / 25, (128 - settings.reach) / 25)
    whole, part = (
        points(frames, settings).between(*inside),
        points(frames, settings, start=1.28, end=5.12).between(*inside),
    )
    assert len(whole) > 50
    assert np.array_equal(whole.position, part.position)
    assert np.array_equal(whole.descriptors(), part.descriptors())


@pytest.mark.parametrize(("kind", "module"), [("stip", hoghof), ("dense", histograms)])
def test_a_mirror_image_permutes_the_descriptors(kind, module):
    frames = draw_clip("walk", 0, facing=1)[:, :, :156, 1]
    plain, mirrored = points(frames, kind), points(frames[:, :, ::-1], kind)
    for name in plain.channels:
        mean, other = (found.rooted([name]).mean(axis=0) for found in (plain, mirrored))
        assert np.linalg.norm(mean[module.mirror_order(name)] - other) < 0.6 * np.linalg.norm(mean - other)


@pytest.mark.parametrize("settings", [Stip(levels=1), Dense()])
def test_memory_does_not_grow_with_length(settings, frames):
    small = np.ascontiguousarray(frames[:16, ::2, ::2] / np.float32(255))

    def peak(blocks):
        tracemalloc.start()
        stream = ((0, FrameBlock(16 * i, small, 25.0)) for i in range(blocks))
        count = sum(len(stretch) for _, stretch in extract_feeds([Feed(None, settings)], stream))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert count
        return most

    peak(2)
    assert peak(40) < 1.1 * peak(5)


def test_stipdet_settings(frames):
    usual = points(frames, Stip())
    assert set(points(frames, Stip(levels=1)).scale[:, 0]) == {4, 8}
    assert set(points(frames, Stip(levels=1, first_level=1)).scale[:, 0]) == {16, 32}
    assert 0 < len(points(frames, Stip(threshold=1e-5))) < len(usual)
    assert 0 < len(points(frames, Stip(k=0.01))) < len(usual)
    assert points(frames, Stip(levels=1, border=30)).position[:, 0].max() < 90
    for change in ({"patch_space": 5}, {"patch_time": 2}):
        other = points(frames, Stip(**change))
        assert np.array_equal(other.position, usual.position)
        assert not np.allclose(other.descriptors(), usual.descriptors(), atol=0.05)


@pytest.mark.parametrize(("kind", "name"), [("stip", "f.txt"), ("stip", "f.npz"), ("dense", "f.npz")])
def test_files_read_back(kind, name, frames, tmp_path):
    videos = [points(frames, kind), points(frames[[0, 0, 0]], kind)]
    save_features(tmp_path / name, videos)
    first, empty = load_features(tmp_path / name)
    assert (len(empty), first.height, first.width, first.end) == (0, 120, 160, 2)
    for column in ("time", "position", "scale"):
        np.testing.assert_allclose(getattr(first, column), getattr(videos[0], column))
    np.testing.assert_allclose(first.descriptors(), videos[0].descriptors(), atol=1e-6)


def test_stipdet_version_1_has_x_before_y(tmp_path):
    row = "\t".join(map(str, [4, 30, 20, 10, 4, 2, 0.1, *[0.25] * 72, *[0.2] * 90]))
    header = "# STIP-format-1.0\n# point-type x y t sigma2 tau2 detector-confidence dscr-hog(72) dscr-hof(90)\n"
    (tmp_path / "old.txt").write_text(f"{header}# walk\n{row}\t\n", newline="\r\n")
    (found,) = load_features(tmp_path / "old.txt", fps=10)
    assert (found.name, found.position.tolist(), found.time.tolist()) == ("walk", [[20, 30]], [1.0])


@pytest.fixture(scope="module")
def saved(frames, tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    for name in ("f.txt", "f.npz"):
        save_features(folder / name, points(frames, "stip").take(slice(3)))
    return folder


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("videos/day.mp4", "day"),
        ("videos/day.mp4 [left]", "day [left]"),
        ("videos [old]/day.mp4 [litter 2/1.5]", "day [litter 2/1.5]"),
        ("videos/day [2].mp4", "day [2]"),
    ],
)
def test_stipdet_text_names_the_video_and_its_subject(name, written, saved, tmp_path):
    (found,) = load_features(saved / "f.npz")
    save_features(tmp_path / "f.txt", replace(found, name=name))
    assert load_features(tmp_path / "f.txt")[0].name == written


@pytest.mark.parametrize("fps", [0, -25, None])
def test_stipdet_text_needs_a_real_rate(fps, saved):
    with pytest.raises(SettingError, match="fps must be"):
        load_features(saved / "f.txt", fps=fps)


def test_a_file_of_more_videos_than_can_be_read_back_is_not_written(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "_MAX_JSON", 4000)
    videos = load_features(saved / "f.npz")
    save_features(tmp_path / "f.npz", videos * 2)
    with pytest.raises(OutputError, match="several"):
        save_features(tmp_path / "f.npz", videos * 10)
    assert len(load_features(tmp_path / "f.npz")) == 2


def test_channels_are_chosen_by_one_name_or_several(saved):
    (found,) = load_features(saved / "f.npz")
    assert np.array_equal(found.descriptors("hof"), found.descriptors(["hof"]))
    with pytest.raises(SettingError, match="one of hog, hof; got 'mbhx'"):
        found.descriptors(["mbhx"])


def test_an_extractors_class_is_not_taken_for_its_settings(frames):
    with pytest.raises(SettingError, match=r"Dense\(\.\.\.\)"):
        points(frames, Dense)


def test_the_same_frames_last_longer_at_a_lower_rate(frames):
    assert seekable_lengths([Clip(frames, fps=25), Clip(frames, fps=10)]) == [2, 5]


@given(
    st.sampled_from([".txt", ".npz"]),
    st.floats(0, 1),
    st.integers(0, 40),
    st.sampled_from([b"nan", b"-1", b"1e99", b"\n#"]) | st.binary(max_size=6),
)
def test_altered_files_give_features_or_our_error(saved, suffix, where, cut, inserted):
    content = (saved / f"f{suffix}").read_bytes()
    at = int(where**2 * len(content))
    (saved / f"altered{suffix}").write_bytes(content[:at] + inserted + content[at + cut :])
    try:
        videos = load_features(saved / f"altered{suffix}")
    except KinelexError as error:
        assert "altered" in str(error)
    else:
        for video in videos:
            video.check()


@given(st.integers(0, 3), st.integers(1, 16), st.integers(2, 40), st.sampled_from([1, 2]))
def test_interest_points_do_not_depend_on_how_frames_arrive(frames, first, length, count, stride):
    grey = (frames[:count, ::2, ::2] / 255).astype(np.float32)

    def points(length):
        blocks = [FrameBlock(first + at, grey[at : at + length], 25.0) for at in range(0, len(grey), length)]
        stream = Stip(stride=stride, threshold=1e-12).start(blocks[0], None)
        return join([*map(stream.push, blocks), stream.finish()])

    found, expected = points(length), points(16)
    assert np.array_equal(found.time, expected.time) and (len(found) or count < 30)
    np.testing.assert_allclose(found.descriptors(), expected.descriptors(), atol=1e-3)


@pytest.mark.parametrize("stretch", [(100, 200), (-2, -1)])
def test_a_stretch_outside_the_clip_is_empty_and_can_be_stored(stretch, saved, tmp_path):
    (found,) = load_features(saved / "f.npz")
    save_features(tmp_path / "f.npz", found.between(*stretch))
    (empty,) = load_features(tmp_path / "f.npz")
    assert len(empty) == 0 and empty.start == empty.end


@pytest.mark.parametrize("name", ["f.npz", "f.txt"])
@pytest.mark.parametrize("wrong", [["a.mp4"], np.zeros((2, 3)), None])
def test_only_features_are_saved_as_features(name, wrong, tmp_path):
    with pytest.raises(SettingError, match="holds Features"):
        save_features(tmp_path / name, wrong)
    assert not list(tmp_path.iterdir())
