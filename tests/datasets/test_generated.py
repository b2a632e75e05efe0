"""Any input gives a sound data set or one of our own errors."""

import json
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kinelex.datasets import load_dataset, parse_duration, write_events
from kinelex.errors import KinelexError
from kinelex.types import Clip, Event, Timeline

quick = settings(
    max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
ODD = ["", "-1", "1e99", "NaN", "inf", "1:2", "1,234", "null", "[]", "{}", "true", '"', "\n", "..", "\\ud800", "²"]
edits = st.lists(st.tuples(st.integers(0, 10_000), st.sampled_from(ODD) | st.text(max_size=4)), min_size=1, max_size=3)
SAMPLES = {
    "clips.csv": "path,label,group,split,crop,fps\na.mp4,x,g,train,0 0 16 16,25\nb.mp4,y,h,test,,\n",
    "frames.csv": "path,start frame,duration,label\na.mp4,1,20,x\na.mp4,30,40,y\n",
    "a.txt": "1.0\t2.0\tx\n\\\t1\t2\n3.0\t4.0\ty\n",
    "a.tsv": "Arm\t\t1000\t2500\t1500\twave\nLeg\t\t3000\t4000\t1000\t\n",
    "a.tab": "Begin Time - msec\tEnd Time - msec\tArm\tLeg\n1000\t2500\twave\t\n",
    "edges.csv": "Player #1,a.mp4\nPlayer #1,b.mp4\nTime offset (s),0\nTime,Media file path,Behavior,Status\n"
    "1,a.mp4,x,START\n12,b.mp4,x,STOP\n",
    "bouts.csv": "Observation id,Source,Media duration (s),Behavior,Behavior type,Start (s),Stop (s)\n"
    "o,player #1:a.mp4;b.mp4,10;10,x,STATE,1,12\n",
}


def edited(text, changes):
    tokens = re.findall(r"[\w.]+|\W", text)
    for place, token in changes:
        tokens[place % len(tokens)] = token
    return "".join(tokens)


def check(path, **options):
    with suppress(KinelexError):
        dataset = load_dataset(path, **options)
        assert len(dataset) and json.dumps(dataset.summary()) and all(dataset.labels)
        assert all(0 <= b.start <= b.end and b.label for r in dataset.recordings for b in r.bouts)


@pytest.mark.parametrize("name", [*SAMPLES, "e.csv", "e.jsonl", "e.eaf", "e.boris"])
@quick
@given(changes=edits)
def test_edited_files(put, name, changes):
    if name not in SAMPLES and not Path(name).exists():
        events = (Event(1, 2, "x", 1), Event(1.5, 3, "y", 1))
        write_events(name, [Timeline(Clip(put("a.mp4")), events, ("x", "y"), 0, 10, 1, np.zeros((0, 2)))])
    text = SAMPLES.get(name) or Path(name).read_text(encoding="utf-8")
    check(put(f"edited-{name}", edited(text, changes)), modifiers=True)


@quick
@given(changes=edits, part=st.sampled_from(["sheet1.xml", "workbook.xml", "styles.xml"]))
def test_edited_workbooks(put, changes, part):
    book = openpyxl.Workbook()
    book.active.append(["start", "end", "label"])
    book.active.append([1, 2.5, "x"])
    book.save("clean.xlsx")
    with zipfile.ZipFile("clean.xlsx") as clean, zipfile.ZipFile("t.xlsx", "w") as archive:
        for name in clean.namelist():
            text = clean.read(name).decode()
            archive.writestr(name, edited(text, changes) if name.endswith(part) else text)
    check("t.xlsx")


@quick
@given(content=st.binary(max_size=60), suffix=st.sampled_from(["csv", "xlsx", "eaf", "boris", "boris.gz", "json"]))
def test_any_bytes(put, content, suffix):
    check(put(f"t.{suffix}", content))


@quick
@given(changes=edits)
def test_names_and_durations(put, changes):
    put("d/x/ann_run.mp4")
    check("d", names=edited("{group}_{label}", changes))
    with suppress(KinelexError):
        assert parse_duration(edited("1:30 min", changes)) >= 0
