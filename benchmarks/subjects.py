"""The tracker against SLEAP's poses, and its cost."""

import csv
from functools import partial
from itertools import permutations

import numpy as np

from benchmarks.inputs import recording, repeated
from benchmarks.measuring import bare, command, cpu_seconds, data_path, times
from kinelex.subjects import read_tracks, track
from kinelex.subjects.tracks import wrapped


def in_box(subject, boxes):
    frames, left, top, right, bottom = np.array(
        [[float(box[name]) for name in ("frame", "x0", "y0", "x1", "y1")] for box in boxes]
    ).T
    x, y = subject.x[frames.astype(int)], subject.y[frames.astype(int)]
    return (left <= x) & (x <= right) & (top <= y) & (y <= bottom)


def measure(video, boxes):
    reference = read_tracks(video.parent, video)
    tracks = track(video, len(reference))

    def held(pairing):
        own_boxes = [[box for box in boxes if box["subject"] == name] for name in reference.names]
        return np.concatenate(list(map(in_box, pairing, own_boxes, strict=True))).mean()

    pairing = max(permutations(tracks), key=held)
    errors = [
        wrapped(ours.at(theirs.times).angle - theirs.angle)[np.isfinite(theirs.angle)]
        for ours, theirs in zip(pairing, reference, strict=True)
    ]
    heading = (np.abs(np.concatenate(errors)) <= 45).mean()
    doubtful = np.mean([subject.doubtful for subject in tracks])
    return video.name, f"{held(pairing):.1%}", f"{heading:.1%}", f"{doubtful:.1%}"


def tracker():
    """The tracker against SLEAP's poses, with names paired once a video."""
    with data_path("pairs/boxes.csv").open() as file:
        boxes = list(csv.DictReader(file))
    yield "Video", "Centre in its own box", "Heading within 45°", "In doubt"
    for name in dict.fromkeys(box["path"] for box in boxes):
        yield measure(data_path("pairs") / name, [box for box in boxes if box["path"] == name])


def tracker_cost():
    """CPU time of following two subjects, and its multiple of bare decoding."""
    for video in sorted(data_path("pairs").glob("*.mp4")):
        yield video.name, times(cpu_seconds(partial(track, video, 2, cache=False), 2), bare([video], 2))


def long_tracks():
    """The peak memory of `track` on drawn footage, and of reading its table again."""
    yield "Minutes", "--follow 1", "--tracks"
    for count in (12, 120):
        video = repeated(recording(), count)
        runs = [
            command("track", video, "--follow", 1, "-o", "tracks.csv"),
            command("track", video, "--tracks", "tracks.csv", "-o", "again.csv"),
        ]
        yield round(count * 28 / 60), *(f"{run.megabytes:.0f} MB" for run in runs)


PARTS = (tracker, tracker_cost, long_tracks)
