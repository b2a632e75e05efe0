import pytest

from kinelex.datasets import load_dataset
from kinelex.errors import DataError, SettingError


def test_classes_among_junk(put):
    for name in ("run/a.MP4", "run/._a.mp4", "run/Thumbs.db", "sit/day 1/b.mp4", "sit/c/1.png", "sit/c/2.png"):
        put(f"d/{name}")
    put("d/run/notes.txt", "filmed in May, by Ann")
    put("d/events.csv", "path,start,end,label\nrun/a.MP4,1,2,x\n")
    put("d/broken.csv", "path,start,end,label\nrun/a.MP4,?,2,x\n")
    dataset = load_dataset("d", fps=10)
    assert [clip.source for clip in dataset.clips] == ["d/run/a.MP4", "d/sit/c", "d/sit/day 1/b.mp4"]
    assert (dataset.labels, dataset.groups, len(dataset)) == (["run", "sit", "sit"], None, 3)
    assert dataset.clips[1].fps == 10
    assert load_dataset("d", labels=["sit"]).labels == ["sit", "sit"]


def test_train_and_test_folders(put):
    put("d/train/run/a.mp4"), put("d/test/sit/b.mp4")
    assert [(e.label, e.split) for e in load_dataset("d").examples] == [("sit", "test"), ("run", "train")]


def test_a_stray_video_does_not_turn_train_and_test_into_classes(put):
    put("d/train/run/a.mp4"), put("d/test/sit/b.mp4"), put("d/stray.mp4")
    dataset = load_dataset("d")
    assert [(e.label, e.split) for e in dataset.examples] == [("sit", "test"), ("run", "train")]
    assert "stray.mp4" in dataset.notes[0]


@pytest.mark.parametrize("others", [["val/run/b"], ["val/run/b", "test/run/c"], ["test/b"]])
def test_the_parts_of_another_split_are_no_classes(put, others):
    for name in ("train/run/a", "train/sit/a", *others):
        put(f"d/{name}.mp4")
    with pytest.raises(DataError, match="a folder for each class"):
        load_dataset("d")


def test_a_class_may_be_called_train(put):
    put("d/train/day 1/a.mp4"), put("d/bus/day 1/b.mp4")
    assert load_dataset("d").labels == ["bus", "train"]


@pytest.mark.parametrize(
    ("names", "labels"),
    [("{group}_{label}_{}", ["jump", "run"]), ("{group}_{take}.mp4", ["x", "y"]), ("{label}/{group}_{}", ["x", "y"])],
)
def test_names(put, names, labels):
    put("d/x/ann_jump_1.mp4"), put("d/y/bob_run_2.mp4")
    dataset = load_dataset("d", names=names)
    assert (dataset.labels, dataset.groups) == (labels, ["ann", "bob"])


def test_a_flat_folder_needs_names_that_fit(put):
    put("d/ann.mp4")
    with pytest.raises(DataError, match="--names"):
        load_dataset("d")
    with pytest.raises(DataError, match="does not fit"):
        load_dataset("d", names="{group}_{label}")
    with pytest.raises(SettingError):
        load_dataset("d", names="{person}")


def test_annotations_beside_their_videos(put, bouts):
    put("d/mon/a.mp4"), put("d/tue/b.mp4"), put("d/tue/unscored.mp4")
    put("d/mon/a.audacity.txt", "1\t2\tx\n"), put("d/tue/b_labels.txt", "3\t4\tx\n")
    put("d/notes.txt", "Scored by Ann, in May.\nSee the lab book.")
    assert bouts(load_dataset("d")) == [("d/mon/a.mp4", 1, 2, "x"), ("d/tue/b.mp4", 3, 4, "x")]


def test_sources_on_one_video_merge(put):
    put("d/videos/a.mp4")
    for name, rows in {"1": "a.mp4,1,3,x", "2": "a.mp4,1,3,x\na.mp4,2,4,y", "3": "a.mp4,7,8,x"}.items():
        put(f"d/scores/{name}.csv", f"path,start,end,label\n{rows}")
    (recording,) = load_dataset("d").recordings
    assert recording.scored == ((1, 4), (7, 8))
    assert len(recording.bouts) == 3


def test_a_broken_annotation_file_is_not_a_stray_note(put):
    put("d/a.mp4"), put("d/a.txt", "1\t2\tx\n"), put("d/b.eaf", "<ANNOTATION_DOCUMENT>")
    with pytest.raises(DataError, match=r"b\.eaf"):
        load_dataset("d")
