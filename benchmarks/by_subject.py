"""Learning by subject: its accuracy on flies and on composed pairs of actors, and its cost."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from benchmarks.measuring import SCRATCH, command, cpu_seconds, data_path, dataset, in_turn, times
from kinelex import Clip, Recognizer, Views, evaluate, load_dataset
from kinelex.timeline.judging import f1_of
from kinelex.video import read_frames


def fly_data(*, own_tracks):
    """The flies' recordings. Our own tracks get the names of the reference tracks that they lie nearest to."""
    data = load_dataset(data_path("pairs.csv"), fully_annotated=True, views=Views(tracks=data_path("pairs")))
    if not own_tracks:
        return data
    recordings = []
    for video in dict.fromkeys(clip.path for clip in data.clips):
        named = [recording for recording in data.recordings if recording.clip.path == video]
        pairing = min(permutations(Views(follow=2).of(video)), key=lambda views, named=named: apart(views, named))
        recordings += [replace(recording, clip=view) for recording, view in zip(named, pairing, strict=True)]
    return replace(data, recordings=tuple(recordings))


def apart(views, recordings):
    tracks = [(view.focus.track, each.clip.focus.track) for view, each in zip(views, recordings, strict=True)]
    return sum(np.nanmean(np.hypot(a.at(b.times).x - b.x, a.at(b.times).y - b.y)) for a, b in tracks)


def f1_of_flies(data, seed):
    """The F1 in time over both videos, and on each. Each is detected with a model of the other."""
    result = evaluate(Recognizer(n_jobs=1, random_state=seed), data)
    seconds = result.agreement.seconds[:, 0]
    videos = np.array([each.timeline.clip.path for each in result.recordings])
    return result.behaviour_f1, *(f1_of(seconds[videos == video].sum(axis=0)) for video in np.unique(videos))


def flies():
    """F1 in time of `wings_open` by fly; means and standard deviations over 3 seeds."""
    yield "Tracks", "Both videos", "flies-120s.mp4", "flies-clip.mp4"
    for name, own_tracks in (("SLEAP's", False), ("--follow 2", True)):
        data = fly_data(own_tracks=own_tracks)
        scores = np.array([f1_of_flies(data, seed) for seed in range(3)])
        yield name, *(f"{own.mean():.3f} ± {own.std(ddof=1):.3f}" for own in scores.T)


def composed_pairs(examples, random):
    """Each clip twice, beside that of another actor who does something else: the frames, and the two labels."""
    frames = {each: np.concatenate([block.frames for block in read_frames(each.clip)]) for each in examples}
    for left in examples:
        others = [each for each in examples if each.label != left.label and each.group != left.group]
        for right in random.choice(others, 2, replace=False):
            length = min(len(frames[left]), len(frames[right]))
            both = np.concatenate([frames[left][:length], frames[right][:length]], axis=2)
            yield Clip((255 * both.clip(0, 1)).astype(np.uint8), fps=25), [left.label, right.label]


def right_pairs(training_views, views, seed=0):
    """The pairs in which both actions are named, and all pairs. Each third of the actors is held out in turn."""
    plain = dataset("weizmann")
    data = load_dataset(data_path("weizmann.csv"), views=training_views)
    actors = sorted(set(plain.groups))
    random = np.random.default_rng(seed)
    right = []
    for held_out in (actors[0::3], actors[1::3], actors[2::3]):
        training = tuple(each for each in data.examples if each.group not in held_out)
        model = Recognizer(n_jobs=1).fit(replace(data, examples=training))
        for clip, labels in composed_pairs([each for each in plain.examples if each.group in held_out], random):
            found = sorted(views.of(clip), key=lambda view: np.nanmedian(view.focus.track.x) if view.focus else 0)
            right.append(list(model.predict(found)) == labels)
    return sum(right), len(right)


def actor_pairs():
    """Two held-out Weizmann actors composed side by side: the pairs in which both actions are right."""
    yield "--follow 2", "{} of {}".format(*right_pairs(Views(follow=1), Views(follow=2)))
    yield "--grid 1x2", "{} of {}".format(*right_pairs(None, Views(grid="1x2")))


def detecting_seconds(model, video, views):
    """The least CPU time of three runs, with tracking and without the cache."""
    model.set_params(cache=False)
    return cpu_seconds(lambda: model.timelines(views.of(video)))


def following_cost():
    """CPU time of detecting with `--follow 2`, tracking included, and its multiple of bare decoding."""
    model = Recognizer(n_jobs=1).fit(fly_data(own_tracks=True)).set_params(cache=False)
    views = Views(follow=2, cache=False)
    for video in sorted(data_path("pairs").glob("flies*.mp4")):
        yield video.name, times(*in_turn(lambda video: model.timelines(views.of(video)), [video]))


def grid_cost():
    """CPU time of detecting in a 10×2 grid of tubes, and its multiple of that of one tube."""
    model = Recognizer(n_jobs=1).fit(dataset("weizmann"))
    model.save(path := SCRATCH / "weizmann.kinelex")
    video, grid = data_path("tubes.mp4"), Views(grid="10x2")
    tube = grid.of(video)[8].crop
    yield "Python, warm", times(detecting_seconds(model, video, grid), detecting_seconds(model, video, Views([tube])))
    every, one = (command("detect", path, video, *view, repeats=3) for view in (("--grid", "10x2"), ("--crop", tube)))
    yield "Whole process", times(every.cpu, one.cpu)


PARTS = (flies, actor_pairs, following_cost, grid_cost)
