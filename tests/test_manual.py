"""The manual's examples, links and options."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from kinelex.cli import build_parser, main

ROOT = Path(__file__).parent.parent
PAGES = {page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(page):
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)
    return [
        (kind, code) for kind, code in blocks if kind == "python" or re.search("^kinelex (?!demo)", code, re.MULTILINE)
    ]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "kinelex-demo"
    assert main(["demo", "-o", str(folder)]) == 0
    assert all((folder / name).stat().st_size > 10_000 for name in ("report.html", "timeline.html", "explained.mp4"))
    return folder


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo, demo.name)
    names = {}
    for kind, code in examples(page):
        if kind == "python":
            exec(code, names)
        else:
            for line in re.findall("^kinelex ((?!demo).*)", code, re.MULTILINE):
                assert main(shlex.split(line, comments=True)) == 0, line


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            linked = (page.parent / target).resolve() if target else page
            assert linked.exists(), (page.name, target)
            headings = re.findall("^#+ (.*)", PAGES.get(linked, ""), re.MULTILINE)
            assert not anchor or anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def test_every_option_is_in_the_manual():
    commands = build_parser()._subparsers._group_actions[0].choices.values()
    options = {option for command in commands for option in re.findall(r"--[\w-]+", command.format_help())}
    assert options <= set(re.findall(r"--[\w-]+", "".join(PAGES.values())))
