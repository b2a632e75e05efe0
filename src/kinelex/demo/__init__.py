"""Synthetic footage of jointed figures, so that everything can be tried with no download."""

from kinelex.demo.figures import ACTIONS, FPS, draw_clip, draw_recording
from kinelex.demo.footage import SCRIPT, Footage, write_footage

__all__ = ["ACTIONS", "FPS", "SCRIPT", "Footage", "draw_clip", "draw_recording", "write_footage"]
