"""The videos of the stored models. They depend on nothing but this file, which therefore never changes."""

import numpy as np

from kinelex import Clip, Track
from kinelex.subjects.focus import Course, Focus


def moving_square(down, across):
    t, y, x = np.ogrid[:40, :60, :80]
    swing = 12 * np.sin(t / 3)
    inside = (8 - np.maximum(np.abs(y - 30 - down * swing), np.abs(x - 40 - across * swing))).clip(0, 1)
    return Clip((40 + 160 * inside).astype(np.uint8), fps=25)


def followed(clip):
    """In a box that stays in the middle of the picture."""
    frames = np.ones(len(clip.source))
    track = Track("a", np.arange(len(frames)) / 25, 40 * frames, 30 * frames, -90 * frames, 30 * frames, frames < 0)
    return Clip(clip.source, fps=25, subject="a", focus=Focus(Course(track)))


def recording(aside=0.2):
    """Nothing, a bounce from 1.6 s to 4.8 s, nothing, a sway from 6.4 s to 9.6 s, and nothing."""
    bounce, sway = moving_square(1, aside).source, moving_square(aside, 1).source
    empty = np.full_like(bounce, 40)
    return Clip(np.concatenate([empty, bounce, bounce, empty, sway, sway, empty]), fps=25)
