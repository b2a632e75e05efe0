"""What Windows does differently. Where another system cannot do the same, it is imitated."""

import os
import shutil
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from kinelex import Labeller, load_dataset
from kinelex.cli.terminal import command_line
from kinelex.errors import OutputError


@contextmanager
def open_elsewhere(*names):
    """On Windows, a file that is open can be neither replaced nor renamed."""
    held = {Path(name).resolve() for name in names}

    def refusing(move):
        def refuse(source, target):
            if Path(target).resolve() in held:
                raise PermissionError(13, "Access is denied")
            return move(source, target)

        return refuse

    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        for path in held:
            stack.enter_context(path.open("rb"))
        if sys.platform != "win32":
            patch.setattr(os, "replace", refusing(os.replace))
            patch.setattr(os, "rename", refusing(os.rename))
        yield


@pytest.mark.parametrize(
    ("command", "outputs"),
    [
        ("train TABLE --components 8 --labels walk wave -o m.kinelex", "m.kinelex"),
        ("detect MODEL CLIP -o e.csv --bin 1s --scores --frames f.csv", "e.csv e.budget.csv e.scores.csv f.csv"),
        ("extract CLIP --features dense -o f.npz", "f.npz"),
        ("track WALK --follow 1 -o t.csv --overlay t.mp4", "t.csv t.mp4"),
        ("explain MODEL WALK -o x.mp4", "x.mp4"),
        ("summarize BOUTS -o s.csv --transitions t.csv", "s.csv t.csv"),
    ],
    ids=lambda text: text.split()[0],
)
def test_an_output_in_use_loses_no_result(kinelex, model, footage, command, outputs):
    paths = {"TABLE": footage.table, "MODEL": model, "CLIP": footage.new_clip, "BOUTS": footage.bouts}
    paths["WALK"] = footage.table.parent / "clips/walk/figure1_walk.mp4"
    words, outputs = [paths.get(word, word) for word in command.split()], list(map(Path, outputs.split()))
    kinelex(*words)
    expected = [output.read_bytes() for output in outputs]
    for output in outputs:
        output.write_text("earlier")
    with open_elsewhere(*outputs):
        messages = kinelex(*words, status=1).err
    for output, content in zip(outputs, expected, strict=True):
        spare = output.with_stem(f"{output.stem}-new")
        assert messages.count(f"Note: {output} is open in another program") == 1
        assert f"is in {spare}" in messages
        assert (output.read_text(), spare.read_bytes()) == ("earlier", content)
    assert not list(Path().rglob("*.part"))


def test_a_table_that_stays_is_not_taken_for_the_new_one_with_rows_deleted(kinelex, model, footage):
    kinelex("detect", model, footage.new_clip, "-o", "e.csv")
    Path("e-new.csv").write_text("the user's")
    with open_elsewhere("e.csv"):
        kinelex("detect", model, footage.new_clip, footage.recording, "-o", "e.csv", status=1)
    assert Path("e-new.csv").read_text() == "the user's"
    assert [len(load_dataset(name).recordings) for name in ("e.csv", "e-new2.csv")] == [1, 2]
    assert Path(".e-new2.csv.recordings").exists()


def test_the_library_says_where_the_result_is(trained, model, tmp_path):
    (tmp_path / "m.kinelex").touch()
    with open_elsewhere(tmp_path / "m.kinelex"), pytest.raises(OutputError, match=r"is in m-new\.kinelex"):
        trained().save(tmp_path / "m.kinelex")
    assert (tmp_path / "m-new.kinelex").read_bytes() == model.read_bytes()


def test_a_table_of_labels_in_use_takes_the_edit_once_it_is_closed(footage, tmp_path):
    table = tmp_path / "labels.csv"
    labeller = Labeller(footage.recording, table, labels=["walk"])
    with open_elsewhere(table), pytest.raises(OutputError, match="open in another program"):
        labeller.add_behaviours(["wave"])
    labeller.add_behaviours(["wave"])
    assert Labeller(footage.recording, table).behaviours == labeller.behaviours == ["walk", "wave"]
    assert list(tmp_path.glob("labels*")) == [table]


def test_wildcards_that_no_shell_expanded(kinelex, model, footage):
    Path("cage [1]").mkdir()
    for name in ("b.mp4", "a.mp4", "._a.mp4"):
        shutil.copy(footage.new_clip, Path("cage [1]", name))
    for command in ("predict", "detect"):
        lines = kinelex(command, model, "cage [1]/*.mp4", "--json").lines
        assert [Path(line["path"]).name for line in lines] == ["a.mp4", "b.mp4"]
    assert kinelex("info", "cage*/a.mp?").out == kinelex("info", footage.new_clip).out
    assert "fits 2" in kinelex("info", "cage*/?.mp4", status=2).err
    assert "*.avi: no such file" in kinelex("predict", model, "*.avi", status=1).err


def test_redirected_text_is_utf_8_whatever_the_code_page(start, model, footage, tmp_path):
    shutil.copy(footage.new_clip, tmp_path / "鼠.mp4")
    code_page = "import sys; sys.stdout.reconfigure(encoding='cp1252'); sys.stderr.reconfigure(encoding='cp1252')"
    out, err = start("predict", model, "鼠.mp4", "猫.mp4", before=code_page, encoding="utf-8").communicate()
    assert "鼠.mp4" in out and "\\u" not in out
    assert "猫.mp4" in err


def test_commands_are_quoted_for_the_system_s_shell(monkeypatch):
    words = ["kinelex", "demo\\a.csv", "R&D\\a.csv", "my demo"]
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line(words) == 'kinelex demo\\a.csv "R&D\\a.csv" "my demo"'


def test_an_eaf_finds_a_video_that_no_relative_path_leads_to(kinelex, model, footage, monkeypatch):
    def on_another_drive(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", on_another_drive)
        kinelex("detect", model, footage.new_clip, "-o", "e.eaf")
    assert "RELATIVE_MEDIA_URL" not in Path("e.eaf").read_text()
    assert footage.new_clip.samefile(load_dataset("e.eaf").recordings[0].clip.path)
