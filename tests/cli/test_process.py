"""The real program, with real pipes and signals."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from tables import IRIS, write

import treecli
from treecli.common.output_files import is_closed_pipe

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")

EARLIER_MODEL = b"\x80 treecli"  # as a model file starts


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
        ("show --segments", "pandas"),
        ("export model.joblib --format sql", "pandas"),
        ("export model.joblib --format html", "pandas"),
    ],
)
def test_quick_commands_do_not_import_what_they_do_not_need(program, command, unwanted):
    treecli.fit(IRIS, "species").save("model.joblib")
    imports = program(*command.split(), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).communicate()[1].decode()
    assert "typer" in imports
    assert unwanted not in {line.split("|")[-1].strip() for line in imports.splitlines()}


@posix_only
@pytest.mark.parametrize(("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_and_a_screenful(program, environment, coloured):
    treecli.fit(pd.DataFrame({"x": range(99), "y": list("abc") * 33}), "y").save("model.joblib")
    screen, terminal = os.openpty()
    program("show", stdout=terminal, env={"TERM": "xterm", "LINES": "24", "COLUMNS": "100"} | environment).wait(60)
    shown = os.read(screen, 1 << 16).decode()
    assert ("36m" in shown, "--depth N" in shown, shown.count("\n") <= 24) == (coloured, True, True)


@posix_only
@pytest.mark.parametrize(
    "flags",
    [
        "--jobs 1 --cv 0",
        "--jobs 2 --cv 0",
        "--jobs 2",
        "--n-trees 100000",
        "--model best",
        "--learning-rate 0.1 --n-trees 100000",
    ],
)
def test_ctrl_c_stops_a_long_fit_and_leaves_the_earlier_model(program, flags):
    rows = np.arange(400_000)  # alternating labels make a chain that would take an hour to grow
    pd.DataFrame({"x": rows, "y": rows % 2}).to_csv("data.csv", index=False)
    Path("model.joblib").write_bytes(EARLIER_MODEL)
    screen, terminal = os.openpty()
    fit = program("fit", "data.csv", "-t", "y", *flags.split(), stderr=terminal, env={"TERM": "xterm"})
    shown = b""
    while not any(stage in shown for stage in (b"Growing", b"Choosing", b"Trying", b"Scoring")):
        shown += os.read(screen, 4096)
    fit.send_signal(signal.SIGINT)
    assert fit.wait(30) == 130
    os.close(terminal)
    while b"\x1b[?25h" not in shown:
        more = os.read(screen, 4096)
        assert more, "the cursor is still hidden"
        shown += more
    assert (Path("model.joblib").read_bytes(), sorted(os.listdir())) == (EARLIER_MODEL, ["data.csv", "model.joblib"])


def test_the_program_tells_its_version_and_completes_flags(program):
    assert program("--version").communicate()[0].decode().strip() == f"treecli {treecli.__version__}"
    typed = {"_TREECLI_COMPLETE": "complete_bash", "COMP_WORDS": "treecli fit --max-d", "COMP_CWORD": "2"}
    assert program(env=os.environ | typed).communicate()[0].split() == [b"--max-depth"]


@pytest.fixture
def stump():
    treecli.fit(write("x,y / 1,a / 2,b"), "y").save("model.joblib")


@posix_only
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_output_to_stdout_by_name_is_appended_to_a_log(program, stump, name):
    os.symlink("/dev/stdout", "link")
    with open(write("earlier", "log"), "ab") as log:
        assert program("predict", "model.joblib", "data.csv", "-o", name, stdout=log).wait(60) == 0
    assert Path("log").read_text() == "earlier\nprediction\na\nb\n"


@posix_only
@pytest.mark.parametrize("ending", ["SIGHUP", "SIGTERM"])
def test_a_slow_pipe_is_answered_row_by_row_and_a_signal_leaves_no_draft(program, stump, ending):
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may be running under nohup
    printing, saving = (
        program("predict", "model.joblib", *flags, stdin=subprocess.PIPE, bufsize=0) for flags in ([], ["-o", "out"])
    )
    signal.signal(signal.SIGHUP, inherited)
    for sent, answers in (
        (b"Title\nx,z\n1,0\n", [b"prediction\n", b"a\n"]),
        (b"2,0\n1", [b"b\n"]),
        (b",0\n", [b"a\n"]),
    ):
        printing.stdin.write(sent), saving.stdin.write(sent)
        assert [printing.stdout.readline() for _ in answers] == answers
    while len(os.listdir()) < 3:
        assert saving.poll() is None
    saving.send_signal(getattr(signal, ending))
    assert (saving.wait(60) - 128, sorted(os.listdir())) == (getattr(signal, ending), ["data.csv", "model.joblib"])


SIGNALLED_INSIDE_A_LIBRARY = """
import contextlib, signal, sys
import pandas as pd
from treecli.cli.main import run

def read_csv(*arguments, real=pd.read_csv, **options):
    with contextlib.suppress(BaseException):  # as compiled code does that clears an error unread
        signal.raise_signal(ending)
    return real(*arguments, **options)

ending, pd.read_csv = getattr(signal, sys.argv.pop()), read_csv
signal.signal(ending, getattr(signal, sys.argv.pop()))
run()
"""


@posix_only
@pytest.mark.parametrize("ending", ["SIGINT", "SIGHUP", "SIGTERM"])
@pytest.mark.parametrize("inherited", ["SIG_DFL", "SIG_IGN"])
def test_a_signal_ends_the_program_even_inside_a_library_unless_it_was_ignored(stump, ending, inherited):
    command = ["predict", "model.joblib", "data.csv", "-o", write("earlier", "out"), inherited, ending]
    ran = subprocess.run([sys.executable, "-c", SIGNALLED_INSIDE_A_LIBRARY, *command], capture_output=True)
    wanted = (0, "prediction\na\nb\n") if inherited == "SIG_IGN" else (128 + getattr(signal, ending), "earlier\n")
    assert (ran.returncode, Path("out").read_text()) == wanted
    assert (ran.stderr, sorted(os.listdir())) == (b"", ["data.csv", "model.joblib", "out"])


SIGNALLED_WITHOUT_WAKING = """
import signal, sys, threading
from treecli.cli.main import run

def watch(frame, event, called):
    if event == "c_call" and called.__name__ == "peek" and getattr(called.__self__, "name", None) == 0:  # stdin
        # Sent to another thread it interrupts no wait, just as when it lands right before the wait starts.
        threading.Timer(0.3, signal.raise_signal, [signal.SIGTERM]).start()

sys.setprofile(watch)
run()
"""


@posix_only
def test_a_signal_that_interrupts_no_wait_still_ends_the_program(stump):
    command = [sys.executable, "-c", SIGNALLED_WITHOUT_WAKING, "predict", "model.joblib"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as waiting:
        assert waiting.wait(30) == 128 + signal.SIGTERM


@posix_only
@pytest.mark.parametrize(
    ("command", "closed", "code"),
    [
        ("show", ">&-", 1),
        ("--help", ">&-", 1),
        ("--version", ">&-", 1),
        ("show -", "<&-", 1),
        ("predict model.joblib", "<&-", 1),
        ("export model.joblib -o out.sql", ">&- 2>&-", 0),
        ("export model.joblib -o out.sql", "2</dev/null", 0),
        ("fit data.csv -t z", "2>&-", 1),
        ("predict model.joblib /dev/fd/3", "3<&-", 1),
        ("predict model.joblib data.csv -o /dev/fd/4", "4>&-", 1),
    ],
)
def test_a_closed_stream_gives_no_traceback(stump, command, closed, code):
    ran = subprocess.run(
        f'"{sys.executable}" -m treecli {command} {closed}', shell=True, capture_output=True, text=True
    )
    assert (ran.returncode, ran.stdout) == (code, "")
    assert [line[:6] for line in ran.stderr.splitlines()] == ["error:"] * ("2" not in closed)


def test_windows_calls_a_closed_pipe_an_invalid_argument(monkeypatch):
    closed, bad_name = OSError(errno.EINVAL, ""), OSError(errno.EINVAL, "", "a?b")
    for platform, expected in (("win32", [True, False]), ("linux", [False, False])):
        monkeypatch.setattr("treecli.common.output_files.sys", Mock(platform=platform))
        assert list(map(is_closed_pipe, (closed, bad_name))) == expected
