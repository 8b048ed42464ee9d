"""The real program, with real pipes and signals."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables import IRIS, write

import treecli

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")


def test_stdin_is_read_by_fit_and_predict(program):
    table = b"x,y\n" + b"1,a\n" * 200 + b"$2,b\n"  # the late $ makes fit read the column twice
    fit = program("fit", "-", "-t", "y", "--cv", "0", stdin=subprocess.PIPE)
    assert b"x <= 1.5?" in fit.communicate(table)[0]
    assert program("predict", "model.joblib", stdin=subprocess.PIPE).communicate(b"x\n2\n")[0] == b"prediction\nb\n"


def test_predict_answers_before_its_input_ends_and_a_closed_pipe_is_quiet(program):
    treecli.fit(write("x,y / 1,a / 2,b"), "y").save("model.joblib")
    endless = "import sys\nprint('x')\nwhile True: sys.stdout.write('1\\n' * 9999)"
    with subprocess.Popen([sys.executable, "-c", endless], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as rows:
        predict = program("predict", "model.joblib", stdin=rows.stdout)
        assert predict.stdout.readline() == b"prediction\n"
        predict.stdout.close()
        assert (predict.stderr.read(), predict.wait(60)) == (b"", 0)
        rows.kill()


def test_a_narrow_code_page_gets_ascii_branches_but_utf8_csv(program):
    treecli.fit(write("x,y / 1,東 / 2,b"), "y").save("model.joblib")
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert b"|- Yes: \\u6771" in program("show", env=narrow).communicate()[0]
    assert "東" in program("predict", "model.joblib", "data.csv", env=narrow).communicate()[0].decode()


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy"),
        ("show", "pandas"),
        ("show", "joblib"),
        ("show", "treecli.cli.fit"),
        ("importance", "pandas"),
    ],
)
def test_quick_commands_do_not_import_what_they_do_not_need(program, command, unwanted):
    treecli.fit(IRIS, "species").save("model.joblib")
    imports = program(command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).communicate()[1].decode()
    assert "typer" in imports
    assert unwanted not in {line.split("|")[-1].strip() for line in imports.splitlines()}


@posix_only
@pytest.mark.parametrize(("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_and_a_screenful(program, environment, coloured):
    treecli.fit(pd.DataFrame({"x": range(99), "y": list("abc") * 33}), "y").save("model.joblib")
    screen, terminal = os.openpty()
    program("show", stdout=terminal, env={"TERM": "xterm", "LINES": "24", "COLUMNS": "100"} | environment).wait(60)
    shown = os.read(screen, 1 << 16).decode()
    assert ("32m" in shown, "--depth N" in shown, shown.count("\n") <= 24) == (coloured, True, True)


@posix_only
@pytest.mark.parametrize("flags", ["--jobs 1 --cv 0", "--jobs 2 --cv 0", "--jobs 2", "--n-trees 100000"])
def test_ctrl_c_stops_a_long_fit_and_leaves_the_earlier_model(program, flags):
    rows = np.arange(400_000)  # alternating labels make a chain that would take an hour to grow
    pd.DataFrame({"x": rows, "y": rows % 2}).to_csv("data.csv", index=False)
    Path("model.joblib").write_bytes(b"earlier")
    screen, terminal = os.openpty()
    fit = program("fit", "data.csv", "-t", "y", *flags.split(), stderr=terminal, env={"TERM": "xterm"})
    shown = b""
    while b"Growing" not in shown and b"Choosing" not in shown:
        shown += os.read(screen, 4096)
    fit.send_signal(signal.SIGINT)
    assert fit.wait(30) == 130
    assert (Path("model.joblib").read_bytes(), sorted(os.listdir())) == (b"earlier", ["data.csv", "model.joblib"])


def test_the_program_tells_its_version_and_completes_flags(program):
    assert program("--version").communicate()[0].decode().strip() == f"treecli {treecli.__version__}"
    typed = {"_TREECLI_COMPLETE": "complete_bash", "COMP_WORDS": "treecli fit --max-d", "COMP_CWORD": "2"}
    assert program(env=os.environ | typed).communicate()[0].split() == [b"--max-depth"]
