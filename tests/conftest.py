import gc
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass

import pytest
from tables import IRIS
from typer.testing import CliRunner

from treecli.cli.main import make_app


def pytest_configure():
    gc.set_threshold(200_000)  # as the program does


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return os.cpu_count() + 1  # the tests of clusters and pipes spend much of their time waiting


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda constant: pytest.fail(f"{constant} is not JSON"))

    @property
    def rows(self):
        return self.out.splitlines()[1:]


@pytest.fixture(autouse=True)
def whole_teams(monkeypatch):
    """Tests crowd the cores, but those of a team of threads need it to be as large as they ask."""
    monkeypatch.setattr("treecli.common.thread_teams.CROWDING.team_size", lambda wanted, now: wanted)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)


@pytest.fixture
def cli():
    """Runs a command in this process, and checks its exit code."""

    def run(command, *more, code=0):
        arguments = [*command.split(), *map(str, more)]
        result = CliRunner().invoke(make_app(arguments), arguments, catch_exceptions=False)
        assert result.exit_code == code, result.stderr
        if code == 1:
            assert result.stderr.splitlines()[-1].startswith("error: ")
        return Outcome(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def program():
    """Starts the real program, for tests of pipes, signals and imports."""
    started = []

    def start(*words, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([sys.executable, "-m", "treecli", *map(str, words)], **pipes | options))
        return started[-1]

    # A test run in a shell's background ignores Ctrl-C, and the program would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield start
    signal.signal(signal.SIGINT, inherited)
    for process in started:
        process.kill()


@pytest.fixture
def cluster():
    from clusters import Cluster

    yield (started := Cluster())
    started.stop()


@pytest.fixture(scope="session")
def postgresql():
    from engines import postgresql_server

    with postgresql_server() as socket:
        yield socket


@pytest.fixture
def iris(cli):
    return cli("fit -t species --max-depth 2", IRIS)
