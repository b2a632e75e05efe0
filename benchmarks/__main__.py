"""python -m benchmarks [PART...]

Parts that use the public data sets need KINELEX_DATA. docs/benchmarks.md describes them all.
"""

import os
import platform
import sys
from importlib.metadata import version

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

from benchmarks import (
    accuracy,
    by_subject,
    doors,
    growth,
    labelling,
    live,
    pretrained,
    scaling,
    speed,
    subjects,
    timelines,
)
from benchmarks.measuring import NoData

MODULES = (speed, scaling, growth, doors, accuracy, timelines, labelling, live, subjects, by_subject, pretrained)
PARTS = {part.__name__: part for module in MODULES for part in module.PARTS}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"no such part: {', '.join(unknown)}; choose from {', '.join(PARTS)}")
libraries = ", ".join(f"{name} {version(name)}" for name in ("kinelex", "av", "numba", "numpy", "scikit-learn"))
print(f"Python {platform.python_version()}, {libraries}; {os.cpu_count()} cores")
for name in sys.argv[1:] or PARTS:
    print(f"\n## {name}: {PARTS[name].__doc__}\n")
    try:
        for row in PARTS[name]():
            print("|", " | ".join(map(str, row)), "|", flush=True)
    except NoData:
        print("Skipped: KINELEX_DATA is not set.")
