"""The contrast that thresholds scale with, so that dim footage gives the features of bright footage.

The frames themselves are never scaled: a gain that changed over time would look like motion.
"""

import numpy as np

from kinelex.video import FrameBlock

_FEWEST_LEVELS = 24  # a picture flatter than this is a blank, whose flicker is not motion
_NOISE_WIDTHS = 40


def contrast(block: FrameBlock) -> float:
    """The range of grey that a block's frames use, or more where that range is mostly noise."""
    stride = max(1, block.frames.shape[1] // 40)
    last = block.frames[-1, ::stride, ::stride].ravel()
    outliers = len(last) // 500
    ordered = np.sort(last)
    change = np.sort(np.abs(last - block.frames[max(-3, -len(block.frames)), ::stride, ::stride].ravel()))
    noise_floor = min(_NOISE_WIDTHS * float(change[len(change) // 2]), 0.75)
    return max(float(ordered[-1 - outliers] - ordered[outliers]), noise_floor, _FEWEST_LEVELS * block.grain)
