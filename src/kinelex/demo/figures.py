"""Jointed figures that differ in build, pace, position and background."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from kinelex.types import Array

FPS = 25
_ASPECT = 4 / 3
_OVERSAMPLING = 2
_EASE_SECONDS = 0.2


class Pose(NamedTuple):
    """Angles in radians from hanging straight down, positive towards where the figure faces; `lift` in heights."""

    lean: float = 0.0
    near_arm: float = 0.25
    near_forearm: float = 0.3
    far_arm: float = -0.25
    far_forearm: float = -0.3
    near_thigh: float = 0.12
    near_shin: float = 0.08
    far_thigh: float = -0.12
    far_shin: float = -0.08
    lift: float = 0.0


def _walk(phase: float) -> Pose:
    swing, fold = 0.5 * math.sin(phase), 0.6 * math.cos(phase)
    return Pose(
        lean=0.05,
        near_arm=-swing,
        near_forearm=0.4 - swing,
        far_arm=swing,
        far_forearm=0.4 + swing,
        near_thigh=swing,
        near_shin=swing - max(fold, 0),
        far_thigh=-swing,
        far_shin=-swing - max(-fold, 0),
    )


def _wave(phase: float) -> Pose:
    return Pose(near_arm=2.1 + 0.2 * math.sin(1.5 * phase), near_forearm=2.8 + 0.7 * math.sin(1.5 * phase))


def _jump(phase: float) -> Pose:
    spread = (1 - math.cos(phase)) / 2
    arm, leg = 0.3 + 2.3 * spread, 0.08 + 0.35 * spread
    return Pose(
        near_arm=arm,
        near_forearm=arm + 0.1,
        far_arm=-arm,
        far_forearm=-arm - 0.1,
        near_thigh=leg,
        near_shin=leg,
        far_thigh=-leg,
        far_shin=-leg,
        lift=0.08 * abs(math.sin(phase)),
    )


def _squat(phase: float) -> Pose:
    depth = (1 - math.cos(0.8 * phase)) / 2
    return Pose(
        lean=0.5 * depth,
        near_arm=0.2 + 1.2 * depth,
        near_forearm=0.3 + 1.3 * depth,
        far_arm=1.3 * depth,
        far_forearm=1.5 * depth,
        near_thigh=0.1 + 1.2 * depth,
        near_shin=-0.7 * depth,
        far_thigh=1.2 * depth - 0.1,
        far_shin=-0.8 * depth,
    )


def _kick(phase: float) -> Pose:
    height = ((1 - math.cos(phase)) / 2) ** 1.5
    return Pose(
        lean=-0.3 * height,
        near_thigh=0.1 + 1.4 * height,
        near_shin=0.1 + 1.5 * height**2 - 0.5 * math.sin(math.pi * height),
    )


_POSES: dict[str, Callable[[float], Pose]] = {
    "jump": _jump,
    "kick": _kick,
    "squat": _squat,
    "walk": _walk,
    "wave": _wave,
}
ACTIONS = tuple(_POSES)


class _Stage:
    """One figure in front of its own background."""

    def __init__(self, figure: int, rows: int) -> None:
        random = np.random.default_rng([7, figure])
        self.size = (round(rows * _ASPECT) * _OVERSAMPLING, rows * _OVERSAMPLING)
        self.height, self.girth, self.pace = random.uniform((0.5, 0.035, 0.85), (0.66, 0.06, 1.25)).tolist()
        self.floor = float(random.uniform(0.86, 0.94))
        wall = random.uniform(170, 225, 3) + random.normal(0, 9, (6, 8, 1))
        self.background = Image.fromarray(wall.clip(0, 255).astype(np.uint8)).resize(
            self.size, Image.Resampling.BICUBIC
        )
        ground = tuple(random.integers(125, 160, 3).tolist())
        ImageDraw.Draw(self.background).rectangle((0, (self.floor - 0.06) * self.size[1], *self.size), ground)
        self.colour = tuple(random.integers(15, 85, 3).tolist())

    def draw(self, pose: Pose, x: float, facing: int) -> Array:
        """`x` is in picture heights."""
        unit = self.height * self.size[1]

        def step(start: Array, angle: float, length: float) -> Array:
            return np.asarray(start + length * unit * np.array([facing * math.sin(angle), math.cos(angle)]))

        def limb(start: Array, upper: float, lower: float, length: float) -> list[Array]:
            joint = step(start, upper, length)
            return [start, joint, step(joint, lower, length)]

        hip = np.zeros(2)
        neck, head = (step(hip, math.pi - pose.lean, length) for length in (0.32, 0.43))
        legs = [limb(hip, pose.far_thigh, pose.far_shin, 0.24), limb(hip, pose.near_thigh, pose.near_shin, 0.24)]
        arms = [limb(neck, pose.far_arm, pose.far_forearm, 0.17), limb(neck, pose.near_arm, pose.near_forearm, 0.17)]
        origin = np.array([x, self.floor]) * self.size[1] - (0, max(leg[-1][1] for leg in legs) + pose.lift * unit)
        image = self.background.copy()
        pen, radius = ImageDraw.Draw(image), self.girth * unit / 2
        for line, width in (
            *((line, radius) for line in (*legs, *arms)),
            ([hip, neck], 1.8 * radius),
            ([head], 0.08 * unit),
        ):
            points = [tuple((origin + point).tolist()) for point in line]
            pen.line(points, self.colour, round(2 * width))
            for px, py in points:
                pen.ellipse((px - width, py - width, px + width, py + width), self.colour)
        return np.asarray(image.reduce(_OVERSAMPLING))


def draw_recording(
    script: Sequence[tuple[str | None, float]],
    figure: int,
    *,
    rows: int = 120,
    facing: int | None = None,
    take: int = 0,
) -> Iterator[Array]:
    """RGB frames of one figure doing each `(action, seconds)` in turn. For the action None it stands still.

    Each `take` starts at another place and phase. `facing` is 1 for right or −1 for left.
    """
    stage, random = _Stage(figure, rows), np.random.default_rng([11, figure, take])
    x, phase, side = random.uniform((0.3, 0, -1), (0.55, 2 * math.pi, 1)).tolist()
    facing = facing or (1 if side > 0 else -1)
    if facing < 0:
        x = _ASPECT - x
    stride = 0.42 * stage.height * stage.pace
    pose = None
    for action, seconds in script:
        before = pose
        if action == "walk" and before is not None:
            facing = 1 if x < _ASPECT / 2 else -1
        for frame in range(round(seconds * FPS)):
            phase += 2 * math.pi * stage.pace / FPS
            pose = Pose() if action is None else _POSES[action](phase)
            if before is not None and (left := 1 - (frame + 1) / FPS / _EASE_SECONDS) > 0:
                pose = Pose(*(new + left * (old - new) for old, new in zip(before, pose, strict=True)))
            if action == "walk":
                facing = facing if 0.1 < x + 0.05 * facing < _ASPECT - 0.1 else -facing
                x += facing * stride / FPS
            yield stage.draw(pose, x, facing)


def draw_clip(
    action: str | None, figure: int, *, seconds: float = 2.0, rows: int = 120, facing: int | None = None, take: int = 0
) -> Array:
    """`(t, y, x, 3)` frames, `FPS` a second, of one of `ACTIONS`."""
    take += 100 * (ACTIONS.index(action) if action else len(ACTIONS))
    return np.stack(list(draw_recording([(action, seconds)], figure, rows=rows, facing=facing, take=take)))
