"""Settings small enough to fit many times in a test run."""

from kinelex import Codebook, Motion, Structure

QUICK = Motion(components=12, dimensions=16)
SMALL_METHODS = {"motion": QUICK, "codebook": Codebook(words=200), "structure": Structure(atoms=64)}
