import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import kinelex
from kinelex import Clip, Dense, KinelexError, Recognizer, Track, Tracks, Views
from kinelex.cli import main
from kinelex.datasets import write_events
from kinelex.datasets.dataset import Bout, Recording
from kinelex.datasets.intervals import ALL_TIME, total
from kinelex.datasets.unseen import where_seen
from kinelex.features import movement
from kinelex.features.followed import Posture
from kinelex.report import write_report
from kinelex.subjects import write_tracks
from kinelex.subjects.focus import Course, Focus, keep_their_axis
from kinelex.video import FrameBlock, View, read_views, write_video
from kinelex.video.boxes import BoxCutter
from kinelex.video.colour import colour_frames
from kinelex.video.source import Layout


def track_of(path, degrees, name="a", length=20.0, doubtful=False):
    path = np.asarray(path, complex)
    everywhere = np.where(np.isnan(path), np.nan, 1)
    times = np.arange(len(path)) / 25
    return Track(name, times, path.real, path.imag, degrees * everywhere, length * everywhere, doubtful)


def focus_on(track, *others):
    return Focus(Course(track), tuple(map(Course, others)))


@given(st.integers(-180, 179), st.integers(0, 3), st.sampled_from([20.0, 40.0, 90.0]))
def test_the_head_is_up_and_the_right_side_right(degrees, turns, length):
    centre, ahead = 110 + 95j, length * np.exp(1j * np.radians(degrees))
    y, x = np.indices((200, 240)) + 0.5
    spot = centre + 0.5 * ahead + 0.25j * ahead
    displayed = 200 * np.exp(-(abs(x + 1j * y - spot) ** 2) / (length / 8) ** 2)
    stored = np.ascontiguousarray(np.rot90(displayed, -turns)).astype(np.uint8)
    layout = Layout(*stored.shape[::-1], quarter_turns=turns)
    focus = focus_on(track_of([centre] * 2, degrees, length=length))
    box = BoxCutter(layout, View(None, 36, 25, "head-up", focus))(stored, layout, 0.0)
    found = ((np.indices(box.shape) + 0.5) * box).sum(axis=(1, 2)) / box.sum()
    assert found == pytest.approx([18 - 10, 18 + 5], abs=0.15)


@pytest.mark.parametrize("framing", ["head-up", "upright"])
def test_people_see_the_box_that_the_model_sees(film, framing):
    path = 60 + 50j + np.arange(8) * (2 + 1j)
    clip = Clip(film([path]), fps=25, focus=focus_on(track_of(path + 4, 27.0)))
    ((_, block),) = read_views(clip, [View(None, 36, 25, framing, clip.focus)])
    shown = np.array(list(colour_frames(clip, 36, 25, head_up=framing == "head-up")))[..., 0]
    assert abs(shown - 255 * block.frames).max() < 2


@given(st.integers(0, 1000), st.booleans())
def test_mirror_orders_are_those_of_mirror_images(seed, is_upright):
    random = np.random.default_rng(seed)
    paths = np.cumsum(random.normal(0, 2, (3, 12, 2)) @ [1, 1j], axis=1) + random.normal(0, 20, (3, 1))
    angles = np.cumsum(random.normal(0, 9, (3, 12)), axis=1) + random.uniform(-180, 180, (3, 1))
    paths, angles = (paths * 64).round() / 64, (angles * 64).round() / 64  # which a track's floats hold exactly

    def histograms(paths, angles):
        own, *others = map(track_of, paths, angles, strict=False)
        return movement.histograms(focus_on(own, *others), own.times, 0.04, is_upright)

    mirrored = histograms(-paths.conj(), 180 - angles)
    np.testing.assert_allclose(histograms(paths, angles)[:, movement.MIRROR_ORDER], mirrored, atol=1e-6)

    posture = Posture(36, 25, False, "head-up")
    frames = random.random((2, 36, 36), np.float32)
    blocks = [FrameBlock(0, own, 25) for own in (frames, frames[..., ::-1].copy())]
    plain, mirrored = (posture.start(block, None).push(block).descriptors() for block in blocks)
    np.testing.assert_allclose(plain[:, posture.mirror_order("posture")], mirrored, atol=1e-6)


def test_views_from_the_side_stay_upright():
    assert keep_their_axis([focus_on(track_of([0j] * 4, np.array([88, -95, 80, -90])))])
    assert not keep_their_axis([focus_on(track_of([0j] * 4, degrees)) for degrees in (0, 50, 90)])


@pytest.mark.parametrize(
    ("size", "framing", "shape"),
    [
        ((160, 120), "region", (120, 160)),
        ((640, 96), "region", (46, 310)),
        ((360, 36), "region", (36, 360)),
        ((36, 360), "region", (360, 36)),
        ((400, 40), "height", (120, 1200)),
    ],
)
def test_thin_regions_are_not_blown_up(size, framing, shape):
    clip = Clip(np.zeros((2, 400, 640), np.uint8), fps=25, crop=(0, 0, *size))
    features = kinelex.extract(clip, Dense(framing=framing), cache=False)
    assert (features.height, features.width) == shape


def pair(film, folder, name, walks):
    """Two subjects on circles of their own, each walking in its `walks` and else creeping. Gives their paths."""
    times = np.arange(400) / 25
    paths = []
    for centre, own in zip((42 + 60j, 118 + 60j), walks, strict=True):
        is_walking = np.any([(times >= start) & (times < end) for start, end in own], axis=0)
        paths.append(centre + 22 * np.exp(1j * np.cumsum(np.where(is_walking, 0.1, 0.01))))
    write_video(folder / name, film(paths), 25)
    return np.array(paths)


@pytest.fixture(scope="module")
def study(tmp_path_factory, film):
    folder = tmp_path_factory.mktemp("study")
    walks = [[(1, 3), (6, 8), (12, 14)], [(3, 5), (7, 10), (14, 15.5)]]
    pair(film, folder, "taught.mp4", walks)
    names = [view.subject for view in sorted(Views(follow=2).of(folder / "taught.mp4"), key=left_first)]
    rows = [f"taught.mp4,{a},{b},walk,{name}" for name, own in zip(names, walks, strict=True) for a, b in own]
    (folder / "bouts.csv").write_text("\n".join(["path,start,end,label,subject", *rows]))
    arguments = ["train", folder / "bouts.csv", "--fully-annotated", "--follow", 2, "-o", folder / "m.kinelex"]
    assert main(list(map(str, arguments))) == 0
    return folder, pair(film, folder, "new.mp4", [[(2, 5)], [(9, 13)]])


def left_first(view):
    return np.nanmean(view.focus.track.x)


def test_each_subject_gets_its_own_timeline(study):
    folder, _ = study
    views = sorted(Views(follow=2).of(folder / "new.mp4"), key=left_first)
    timelines = Recognizer.load(folder / "m.kinelex").timelines(views)
    for timeline, bout in zip(timelines, [(2, 5), (9, 13)], strict=True):
        (event,) = timeline.events
        assert (event.start, event.end) == pytest.approx(bout, abs=0.4)
        assert event.subject == timeline.clip.subject


def test_doubt_and_absence_stay_marked(study, tmp_path):
    folder, paths = study
    angles, frames = np.degrees(np.angle(np.gradient(paths, axis=1))), np.arange(400)
    tracks = [
        track_of(paths[0], angles[0], "a", doubtful=(frames >= 75) & (frames < 100)),
        track_of(np.where(frames >= 350, np.nan, 1) * paths[1], angles[1], "b"),
    ]
    write_tracks(tmp_path / "tracks.csv", Tracks(Clip(folder / "new.mp4"), tuple(tracks)))
    arguments = [folder / "m.kinelex", folder / "new.mp4", "--tracks", tmp_path / "tracks.csv", "--bin", "4s"]
    assert main(["detect", *map(str, arguments), "-o", str(tmp_path / "e.csv")]) == 0
    events, budget = (list(csv.DictReader((tmp_path / f).read_text().splitlines())) for f in ("e.csv", "e.budget.csv"))
    assert (events[0]["subject"], float(events[0]["doubtful"])) == ("a", pytest.approx(1 / 3, abs=0.08))
    assert [float(row["doubtful"]) for row in budget] == [0.25, 0, 0, 0, 0, 0, 0, 0]
    assert [float(row["unseen"]) for row in budget] == [0, 0, 0, 0, 0, 0, 0, 0.5]


@pytest.mark.parametrize("name", [None, "e.csv", "e.jsonl"])
def test_summaries_leave_out_unseen_time(study, tmp_path, name):
    folder, paths = study
    angles, frames = np.degrees(np.angle(np.gradient(paths, axis=1))), np.arange(400)
    lost = (frames >= 275) & (frames < 375)  # from 11 s, which is within a bout, to 15 s
    tracks = (track_of(paths[0], angles[0], "a"), track_of(np.where(lost, np.nan, paths[1]), angles[1], "b"))
    write_tracks(tmp_path / "tracks.csv", Tracks(Clip(folder / "new.mp4"), tracks))
    views = Views(tracks=tmp_path / "tracks.csv").of(folder / "new.mp4")
    events = Recognizer.load(folder / "m.kinelex").timelines(views)
    if name:
        for _ in range(2):  # the file is still only a proposal, which may be replaced
            write_events(tmp_path / name, events)
        events = tmp_path / name
    summary = kinelex.summarize(events)
    assert [(row["subject"], row["known_seconds"]) for row in summary.totals] == [("a", 16), ("b", 12)]
    assert [row["seconds"] for row in summary.totals] == pytest.approx([3, 2], abs=0.4)


def test_unseen_time_is_unknown_and_scores_go_by_subject(film, tmp_path):
    walks, frames = [[(1, 3), (6, 8), (12, 14)], [(3, 5), (7, 10), (14, 15.5)]], np.arange(400)
    rows, all_tracks = ["path,start,end,label,subject"], []
    for video, own_walks in (("one.mp4", walks), ("two.mp4", walks[::-1])):
        paths = pair(film, tmp_path, video, own_walks)
        angles = np.degrees(np.angle(np.gradient(paths, axis=1)))
        rows += [f"{video},{a},{b},walk,{name}" for name, own in zip("ab", own_walks, strict=True) for a, b in own]
        lost = (frames >= 125) & (frames < 175) & (video == "one.mp4")  # from 5 s to 7 s
        subjects = (
            track_of(np.where(lost, np.nan, paths[0]), angles[0], "a"),
            track_of(paths[1], angles[1], "b", doubtful=frames < 10),
        )
        all_tracks.append(Tracks(Clip(tmp_path / video), subjects))
    (tmp_path / "bouts.csv").write_text("\n".join(rows))
    write_tracks(tmp_path / "tracks.csv", all_tracks)
    data = kinelex.load_dataset(
        tmp_path / "bouts.csv", fully_annotated=True, views=Views(tracks=tmp_path / "tracks.csv")
    )
    result = kinelex.evaluate(Recognizer(), data)

    facts = result.to_dict()
    assert (facts["unknown_seconds"], facts["total_seconds"]["walk"]["true"]) == (2, 24)
    seconds = [
        [own[f"{name}_seconds"] for name in ("true", "unseen", "doubtful")] for own in facts["subjects"].values()
    ]
    assert seconds == [[11.5, 2, 0], [12.5, 0, 0.8]]
    assert min(result.subjects[name].behaviours["walk"].f1 for name in "ab") > 0.8
    assert any("not seen for 2.0 s of the annotated time, 1.0 s of it in bouts" in note for note in result.notes)
    assert "4 views of 2 videos" in str(result)
    assert "By subject" in str(result)
    write_report(tmp_path / "page.html", result, n_jobs=1)
    page = (tmp_path / "page.html").read_text()
    assert (page.count('data-label="not seen"'), page.count('data-label="identity in doubt"')) == (1, 2)
    assert "<h2>By subject</h2>" in page


@given(st.lists(st.booleans(), min_size=12, max_size=12), st.integers(0, 11), st.integers(0, 12))
def test_only_seen_frames_are_known(seen, start, frames):
    assume(any(seen))
    bout = Bout(start / 25, (start + frames) / 25, "walk")
    clip = Clip("a.mp4", focus=focus_on(track_of(np.where(seen, 0j, np.nan), 0.0)))
    recording = where_seen(Recording(clip, (bout,), ALL_TIME))
    assert total(recording.known) == pytest.approx(sum(seen) / 25)
    assert total((part.start, part.end) for part in recording.bouts) == pytest.approx(
        sum(seen[start:][:frames]) / 25, abs=1e-9
    )
    assert frames or len(recording.bouts) == seen[start]


def test_a_live_source_follows_nobody(study, capsys):
    folder, _ = study
    assert main(["detect", str(folder / "m.kinelex"), "-", "--follow", "2"]) != 0
    assert "followed in recordings only" in capsys.readouterr().err


def test_a_model_says_what_it_needs(study, trained):
    folder, _ = study
    assert "head-up" in kinelex.info(folder / "m.kinelex")["needs"]
    with pytest.raises(KinelexError, match="give --follow N or --tracks"):
        Recognizer.load(folder / "m.kinelex").detect(folder / "new.mp4")
    with pytest.raises(KinelexError, match="leave out --follow"):
        trained().predict(Views(follow=2).of(folder / "new.mp4"))


def test_tracks_are_part_of_the_cache_key(film, tmp_path):
    write_video(tmp_path / "a.mp4", film([40 + 60j + np.arange(24)]), 25)
    views = [Clip(tmp_path / "a.mp4", focus=focus_on(track_of([place] * 24, 0.0))) for place in (50 + 60j, 130 + 20j)]
    first, second = (kinelex.extract(view, "dense").descriptors() for view in views)
    assert not np.array_equal(first, second)
    np.testing.assert_array_equal(second, kinelex.extract(views[1], "dense", cache=False).descriptors())


def test_a_table_names_the_cage_of_followed_subjects(study, tmp_path):
    folder, _ = study
    (tmp_path / "cages.csv").write_text(f'path,subject,crop,diet\n{folder / "new.mp4"},c-7,"0,0,160,120",lean\n')
    arguments = [folder / "m.kinelex", tmp_path / "cages.csv", "--follow", 2, "-o", tmp_path / "e.csv"]
    assert main(["detect", *map(str, arguments)]) == 0
    events = csv.DictReader((tmp_path / "e.csv").read_text().splitlines())
    assert {(row["subject"], row["diet"]) for row in events} == {("c-7-1", "lean"), ("c-7-2", "lean")}
    data = kinelex.load_dataset(tmp_path / "e.csv", views=Views(follow=2), accept_proposals=True)
    assert [(each.clip.subject, len(each.bouts)) for each in data.recordings] == [("c-7-1", 1), ("c-7-2", 1)]


def test_an_explanation_is_of_one_subject(study, tmp_path):
    folder, _ = study
    arguments = ["explain", str(folder / "m.kinelex"), str(folder / "new.mp4"), "--follow", "2"]
    assert main([*arguments, "-o", str(tmp_path / "x.mp4")]) != 0
    view = replace(Views(follow=2).of(folder / "new.mp4")[0], end=6)
    explanation = Recognizer.load(folder / "m.kinelex").explain(view, "walk")
    assert explanation.head_up
    assert set(explanation.streams) == {"dense", "posture"}


def test_an_explanation_points_at_the_posture_that_decides(film):
    path, still = np.full(24, 80 + 60j), focus_on(track_of(np.full(24, 80 + 60j), -90.0))

    def clip(is_raised, seed):
        frames = film(
            [path, path + 10 + 7j][: 1 + is_raised], angles=np.pi / 2, sizes=[1, 0.3][: 1 + is_raised], seed=seed
        )
        return Clip(frames, fps=25, focus=still)

    walkers = [replace(clip(False, seed), source=film([path + np.arange(24) / 2], seed=seed)) for seed in range(3)]
    clips = [*walkers, *(clip(is_raised, seed) for is_raised in (False, True) for seed in range(3))]
    model = Recognizer(upright=True).fit(clips, np.repeat(["walk", "rest", "raise"], 3))
    explanation = model.explain(clip(True, 9), "raise")
    *_, top, left, bottom, right = explanation.places[explanation.effects.argmax()]
    assert ((top + bottom) / 2, (left + right) / 2) == pytest.approx((0.5 + 7 / 36, 0.5 + 10 / 36), abs=0.13)
