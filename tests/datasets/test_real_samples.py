import os
from pathlib import Path

import pytest

from kinelex.datasets import load_dataset

DATA = Path(os.environ.get("KINELEX_DATA", ""))
pytestmark = pytest.mark.skipif("KINELEX_DATA" not in os.environ, reason="KINELEX_DATA names no data folder")


@pytest.mark.parametrize(
    ("name", "count", "missing"),
    [
        ("boris/test_export_events_tabular.csv", 4, 1),
        ("boris/test_export_aggregated_events_test_full_1.tsv", 18, 2),
        ("boris/test.boris", 34, 3),
        ("audacity/405_marron1_June_14_2016_69640887.audacity.txt", 61, 1),
        ("elan/CT_sample1.eaf", 226, 1),
        ("elan/CT_sample1.txt", 226, 1),
    ],
)
def test_annotation_files(name, count, missing):
    summary = load_dataset(DATA / "formats/annotations" / name).summary()
    assert (summary["bouts"], len(summary["missing_videos"])) == (count, missing)


def test_an_elan_export_equals_its_document(bouts):
    document, export = (load_dataset(DATA / f"formats/annotations/elan/CT_sample1.{x}") for x in ("eaf", "txt"))
    assert bouts(document) == bouts(export)


def test_a_folder_equals_its_table():
    folder, table = load_dataset(DATA / "weizmann", names="{group}_{}"), load_dataset(DATA / "weizmann.csv")
    assert (folder.labels, folder.groups) == (table.labels, table.groups)
