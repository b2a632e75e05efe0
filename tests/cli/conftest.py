import json
import subprocess
import sys
from typing import NamedTuple

import pytest

from kinelex.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def kinelex(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        result = Result(code, *capsys.readouterr())
        assert code == status, result.err
        return result

    return run


@pytest.fixture
def start(tmp_path):
    """Starts a command as a process of its own. `before` is Python to run first."""
    started = []

    def start(*arguments, before="", **options):
        code = f"{before}\nfrom kinelex.cli import run\nrun()"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": tmp_path}
        started.append(subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], **pipes | options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def model(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.kinelex"
    trained().save(path)
    return path
