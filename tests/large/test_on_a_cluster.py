"""A table that no process holds, read and kept by a real cluster's workers."""

import os
import signal
import time
from pathlib import Path

import pytest
from on_disk import TINY, coarse_table, fit_on_disk
from tables import saved_bytes

import treecli
from treecli.learn.out_of_core import remote
from treecli.learn.out_of_core.shards import Shards

BOOSTER = {"learning_rate": 0.3, "n_trees": 3, "max_leaf_nodes": 5, "subsample": 0.7, "weight": "w"}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def leases(cluster):
    def count():
        from treecli.learn.out_of_core.remote import _leases

        return len(_leases)

    return sum(cluster.client.run(count).values())


def test_workers_read_the_files_and_give_the_model_of_one_machine(cluster, cli, monkeypatch, caplog):
    (frame := coarse_table(0, classes=0)).to_csv("data.csv", index=False)
    frame.to_parquet("data.parquet", row_group_size=900)
    fits = [
        ("data.csv", BOOSTER),
        ("data.parquet", {"model": "tree", "max_depth": 4, "time": "day"}),
        ("data.csv", {"max_steps": 3, "group": "age"}),
        ("data.parquet", {"n_trees": 2, "max_features": 2, "min_samples_leaf": 9}),
    ]
    local = [saved_bytes(fit_on_disk(data, **options)) for data, options in fits]
    cluster.add_workers(2)
    with monkeypatch.context() as patch:
        patch.delattr("treecli.learn.out_of_core.shards.DiskShard")  # from this process alone
        assert [saved_bytes(fit_on_disk(data, scheduler=cluster.address, **options)) for data, options in fits] == local
    wait_until(lambda: not leases(cluster))

    assert fit_on_disk(frame, scheduler=cluster.address, **BOOSTER)
    assert "so it is read and kept on this machine" in caplog.text
    frame.assign(day=frame["day"].astype(str).mask(frame.index == 3500, "soon")).to_csv("data.csv", index=False)
    monkeypatch.setattr("logging.disable", lambda: None)
    errors = cli(f"fit data.csv -t y --memory-limit {TINY} --scheduler", cluster.address, code=1).err
    assert "line 3502, column 'day'" in errors and "--date-format" in errors


def test_a_table_that_no_worker_could_hold_needs_no_flag(cluster, monkeypatch):
    coarse_table(0).to_csv("data.csv", index=False)
    cluster.add_workers(1)
    options = {"model": "tree", "max_depth": 1, "cv": 0, "scheduler": cluster.address}
    assert not treecli.fit("data.csv", "y", **options).summary()["out_of_core"]
    monkeypatch.setattr("treecli.learn.pipeline.large.limits._WORKER_SHARE", 1e-6)
    assert treecli.fit("data.csv", "y", **options).summary()["out_of_core"]


def test_a_worker_that_is_killed_or_paused_changes_nothing(cluster, monkeypatch):
    coarse_table(1, classes=3).to_csv("data.csv", index=False)
    local, ask, asked = saved_bytes(fit_on_disk("data.csv", **BOOSTER)), Shards.ask, []
    cluster.add_workers(3)

    def meddle(shards, query):
        asked.append(query)
        if len(asked) == 20:
            cluster.processes[1].kill()
        if len(asked) == 90:
            cluster.pause(cluster.workers[0])
        return ask(shards, query)

    monkeypatch.setattr(Shards, "ask", meddle)
    monkeypatch.setattr(remote, "_TIME_FOR_A_SPARE", 0)
    monkeypatch.setattr("treecli.learn.cluster._LONGEST_PAUSE", 0.5)
    assert saved_bytes(fit_on_disk("data.csv", scheduler=cluster.address, **BOOSTER)) == local
    assert len(asked) > 100


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux")
def test_a_worker_frees_its_disk_even_if_the_client_is_killed(cluster, program):
    def spill_files():
        links = Path(f"/proc/{cluster.processes[1].pid}/fd").iterdir()
        return [one for one in map(os.path.realpath, links) if "dask-scratch" in one and one.endswith("(deleted)")]

    coarse_table(0).to_csv("data.csv", index=False)
    cluster.add_workers(1)
    flags = f"fit data.csv -t y --memory-limit {TINY} --n-trees 100000 --learning-rate 0.1 --scheduler"
    fit = program(*flags.split(), cluster.address)
    wait_until(lambda: len(spill_files()) > 2)
    fit.send_signal(signal.SIGKILL)
    wait_until(lambda: not spill_files())


def test_a_scheduler_that_dies_is_one_error(cluster, monkeypatch):
    coarse_table(0).to_csv("data.csv", index=False)
    cluster.add_workers(1)
    monkeypatch.setattr(Shards, "then", lambda *_, **__: cluster.processes[0].kill())
    with pytest.raises(treecli.TreecliError, match="failed during the fit"):
        fit_on_disk("data.csv", scheduler=cluster.address, **BOOSTER)
