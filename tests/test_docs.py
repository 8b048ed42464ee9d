"""The documented commands print what the docs say, and the docs leave out no flag."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer.main
from engines import program_named
from tables import PENGUINS, ROOT

from treecli.cli.main import make_app

PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)


def as_pattern(line):
    """A line that is only … stands for any lines, and … after a digit for more digits."""
    return "(?:.*\n)*" if line == "…" else re.sub(r"(?<=\d)…", r"\\d*", re.escape(line)) + "\n"


@pytest.fixture(autouse=True)
def sample_files(in_empty_folder):
    shutil.copytree(ROOT / "sample_data", "sample_data")
    for tables in ("traps.py", "examples.py"):
        runpy.run_path(str(ROOT / "docs" / tables))
    Path("cycling.csv").write_text(blocks("how-it-works.md", "csv")[0])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_documented_commands_print_what_is_shown(cli, monkeypatch, page):
    monkeypatch.setenv("COLUMNS", "100")
    for session in "".join(blocks(page, "console")).split("$ treecli ")[1:]:
        command, _, shown = session.partition("\n")
        printed = cli("", *shlex.split(command))
        pattern = "".join(map(as_pattern, shown.strip().splitlines()))
        assert re.fullmatch(pattern, printed.err + printed.out), printed.err + printed.out
    for picture in Path().glob("*.svg"):
        assert picture.read_text("utf-8") == (ROOT / "docs" / picture).read_text("utf-8")


def test_the_python_examples_run():
    names = {}
    exec("\n".join(blocks("python.md", "python")), names)
    assert names["search"].best_score_ > 0.9


@pytest.mark.parametrize("target", ["SQLite", "DuckDB", "PostgreSQL", "Python", "ONNX"])
def test_each_recipe_for_handing_a_model_on_gives_predicts_answers(cli, request, target):
    folders, settings = [Path(sys.executable).parent], {}
    if target == "SQLite":
        program_named("sqlite3")
    if target == "PostgreSQL":
        folders.append(Path(program_named("psql")).parent)
        settings = {"PGHOST": request.getfixturevalue("postgresql"), "PGUSER": "postgres", "PGDATABASE": "postgres"}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    settings |= {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}
    recipe = re.search(rf"^### {target}\n(.*?)^##", PAGES["exports.md"], re.MULTILINE | re.DOTALL)[1]
    steps = [
        ("sh", blocks("exports.md", "sh")[0]),
        *re.findall(r"^```(\w+)\n(.*?)^```", recipe, re.MULTILINE | re.DOTALL),
    ]
    for language, code in steps:
        runner = ["sh", "-e"] if language == "sh" else [sys.executable]
        subprocess.run([*runner, "-c", code], env=inherited | settings, check=True)
    assert pd.read_csv("scored.csv")["prediction"].tolist() == cli("predict model.joblib", PENGUINS).rows


def test_every_flag_is_documented():
    commands = typer.main.get_command(make_app()).commands.values()
    flags = {flag for command in commands for option in command.params for flag in option.opts if flag.startswith("-")}
    assert flags <= set(
        re.findall(
            r"-[-a-z0-9]+",
            "".join(PAGES[f"{name}.md"] for name in ("commands", "additive", "forecasts", "input", "columns")),
        )
    )
