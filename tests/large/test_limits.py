"""The memory limit, what it refuses, and the files on disk."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from on_disk import TINY, coarse_table, fit_on_disk

import treecli
from treecli.common import memory
from treecli.common.sizes import check_size, size_text
from treecli.io import held_pipe
from treecli.learn.monitor import Monitor
from treecli.learn.pipeline.large import fit as large_fit

on_linux = pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux")


@pytest.mark.parametrize(
    ("text", "size", "shown"),
    [("2GB", 2e9, "2 GB"), ("1.5 g", 1.5e9, "1.5 GB"), ("512MiB", 1 << 29, "537 MB"), (4096, 4096, "4.1 KB")],
)
def test_a_size_is_read_as_people_write_it(text, size, shown):
    assert (check_size("memory_limit", text), size_text(size)) == (size, shown)


@pytest.mark.parametrize("text", ["8", "0GB", "-1GB", "lots", "2 GBs", ""])
def test_a_size_with_no_unit_or_no_sense_is_refused(text, cli):
    assert "such as 2GB" in cli("fit absent.csv -t y --memory-limit", text, code=2).err


@pytest.mark.parametrize(
    ("line", "path"), [("0::/jobs/one", "jobs/memory.max"), ("4:memory:/one", "memory/memory.limit_in_bytes")]
)
def test_a_container_sets_the_usual_limit(line, path, monkeypatch, tmp_path):
    (tmp_path / path).parent.mkdir()
    Path(path).write_text("400000\n")
    Path("memory.max").write_text("max\n")
    Path("cgroup").write_text(f"{line}\n")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "cgroup")
    assert memory.total_memory() == 400_000
    assert treecli.fit(coarse_table(0), "y", max_depth=1).summary()["out_of_core"]


def test_only_the_columns_that_are_used_must_fit():
    frame = coarse_table(0).assign(**{f"x{at}": at for at in range(40)})
    frame.to_csv("data.csv", index=False)
    options = {"memory_limit": "5MB", "max_depth": 1, "cv": 0}
    assert treecli.fit("data.csv", "y", **options).summary()["out_of_core"] is True
    assert treecli.fit("data.csv", "y", features="age", **options).summary()["out_of_core"] is False


@pytest.mark.parametrize(
    "flags",
    [
        "--lookahead --max-depth 2",
        "--event colour",
        "--text colour",
        "--criterion absolute_error",
        "--model tree --splitter random",
        "--group colour --group-duplicates",
        "--max-leaf-nodes 70000",
    ],
)
def test_what_needs_memory_is_refused_before_any_row_is_read(flags, cli, monkeypatch):
    monkeypatch.delattr(large_fit, "survey")
    coarse_table(0, classes=0).to_csv("data.csv", index=False)
    (line,) = cli(f"fit data.csv -t y --memory-limit {TINY} {flags}", code=2).err.splitlines()
    assert "needs the whole table in memory, and it does not fit in 50 KB" in line


def test_each_stage_reports_its_progress_to_the_end(monkeypatch):
    reached, start = {}, Monitor.__init__
    monkeypatch.setattr(Monitor, "__init__", lambda self, _=None: start(self, reached.__setitem__))
    fit_on_disk(coarse_table(0), n_trees=3, learning_rate=0.5)
    stages = "Sampling the rows", "Writing the rows to disk", "Scoring on held-out rows", "Boosting for 3 rounds"
    assert [reached[stage] for stage in stages] == pytest.approx([1] * 4)


def spill_files(pid, folder):
    found = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            found += [link.stat()] * os.readlink(link).startswith(str(folder))
    return found


@on_linux
@pytest.mark.parametrize("options", [{"max_depth": 1}, {"model": "best", "max_depth": 1}, {"criterion": "poisson"}])
def test_no_file_stays_open_after_a_fit_or_its_error(options, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    frame = coarse_table(0, classes=0)
    frame.loc[3210, "y"] = -0.01
    with suppress(treecli.TreecliError):
        fit_on_disk(frame, **options)
    assert spill_files("self", tmp_path) == list(tmp_path.iterdir()) == []


@on_linux
def test_the_files_are_private_and_a_signal_leaves_none(program, tmp_path):
    (folder := tmp_path / "spill").mkdir()
    coarse_table(0).to_csv("data.csv", index=False)
    flags = f"fit data.csv -t y --memory-limit {TINY} --n-trees 100000 --learning-rate 0.1"
    fit, deadline = program(*flags.split(), env=os.environ | {"TMPDIR": str(folder)}), time.monotonic() + 60
    while len(files := spill_files(fit.pid, folder)) < 3:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert {(one.st_nlink, one.st_mode & 0o077) for one in files} == {(0, 0)}
    fit.send_signal(signal.SIGTERM)
    assert (fit.wait(60), list(folder.iterdir())) == (143, [])


@on_linux
def test_a_full_disk_is_one_clear_error(program):
    import resource

    coarse_table(0).to_csv("data.csv", index=False)
    small = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))  # noqa: E731
    fit = program("fit", "data.csv", "-t", "y", "--memory-limit", TINY, "--quiet", preexec_fn=small)
    (line,) = fit.communicate()[1].decode().splitlines()
    assert line.startswith("error: Cannot keep the table on disk in ") and "TMPDIR" in line
    assert not Path("model.joblib").exists()


def test_a_long_pipe_goes_to_disk_and_each_reader_has_its_own_place(monkeypatch):
    monkeypatch.setattr(held_pipe, "_MOST_IN_MEMORY", 10)
    Path("bytes").write_bytes(content := bytes(range(256)) * 100)
    with open("bytes", "rb") as pipe:
        held = held_pipe.HeldPipe.of("-", pipe)
    one, other = held.open(), held.open()
    assert (one.read(9000), other.seek(-3, os.SEEK_END), one.read()) == (content[:9000], 25_597, content[9000:])
    assert other.read() == content[-3:]


def test_a_table_that_plainly_fits_or_can_only_be_read_whole_is_opened_once(monkeypatch):
    (frame := coarse_table(0, 1200)).to_csv("data.csv.gz", index=False)
    frame.to_excel("data.xlsx", index=False)
    monkeypatch.delattr("treecli.data.large.table.open_source")
    for data, limit in (("data.csv.gz", "1GB"), (frame, "1GB"), ("data.xlsx", TINY)):
        assert not treecli.fit(data, "y", max_depth=1, cv=0, memory_limit=limit).summary()["out_of_core"]
