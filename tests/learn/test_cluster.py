"""Against a real Dask scheduler and real worker processes, on loopback."""

import os
import pickle
import signal
import sys
import time
from pathlib import Path

import dask
import numpy as np
import pytest
from clusters import free_address
from distributed import LocalCluster
from tables import IRIS, mixed_table, saved_bytes
from tickets import tickets

import treecli
from treecli.kernel.common.dtypes import BINNED_COLUMN
from treecli.learn.cluster import _Parcel
from treecli.learn.monitor import Monitor


def patience(seconds):
    return dask.config.set({"distributed.comm.timeouts.connect": f"{seconds}s"})


def test_boosters_and_their_folds_run_on_it_and_give_the_local_model(cluster):
    frame = mixed_table(0, 300, 2)
    local = saved_bytes(treecli.fit(frame, "y", model="best"))
    cluster.add_workers(2)
    assert saved_bytes(treecli.fit(frame, "y", model="best", scheduler=cluster.address)) == local
    assert sum(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 5 * 40 + 100
    for options in ({"max_features": 1, "min_samples_leaf": 2}, {"learning_rate": 0.3}):
        with_text = [treecli.fit(tickets(), "y", n_trees=3, scheduler=at, **options) for at in (None, cluster.address)]
        assert saved_bytes(with_text[0]) == saved_bytes(with_text[1])


def test_the_model_is_the_local_one_even_if_a_worker_is_killed(cluster, monkeypatch):
    frame, options = mixed_table(0, 4000), {"n_trees": 40, "max_features": 2, "min_samples_leaf": 1}
    local = saved_bytes(treecli.fit(frame, "y", **options))
    cluster.add_workers(2)
    assert saved_bytes(treecli.fit(frame, "y", scheduler=cluster.address, **options)) == local

    def table_copies(dask_worker):
        return sum(entry["total"] for entry in dask_worker.transfer_incoming_log) // (4000 * 5 * 13)

    assert max(cluster.client.run(table_copies).values()) <= 1
    finished = []

    def kill_after_five_trees(_, trees):
        finished.append(trees)
        if sum(finished) == 5:
            cluster.processes[1].kill()

    monkeypatch.setattr(Monitor, "advance", kill_after_five_trees)
    assert saved_bytes(treecli.fit(frame, "y", scheduler=cluster.address, **options)) == local
    assert cluster.processes[1].wait(10) != 0


def test_groups_and_times_give_the_local_model_and_scores(cluster):
    frame = mixed_table(0, 500)
    cluster.add_workers(1)
    for options in ({"group": "town"}, {"time": "day"}):
        local = saved_bytes(treecli.fit(frame, "y", n_trees=4, **options))
        assert saved_bytes(treecli.fit(frame, "y", n_trees=4, scheduler=cluster.address, **options)) == local


def test_the_table_is_sent_again_if_every_copy_is_lost(cluster, monkeypatch):
    frame, options = mixed_table(0, 500), {"n_trees": 12, "max_features": 2, "min_samples_leaf": 1}
    local = saved_bytes(treecli.fit(frame, "y", **options))
    cluster.add_workers(1)

    def replace_the_only_worker(_, trees):
        if trees and len(cluster.processes) == 2:
            cluster.processes[1].kill()
            cluster.processes[1].wait()
            cluster.add_workers(1)

    monkeypatch.setattr(Monitor, "advance", replace_the_only_worker)
    assert saved_bytes(treecli.fit(frame, "y", scheduler=cluster.address, **options)) == local
    assert len(cluster.processes) == 3


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_leaves_no_work_on_the_cluster(cluster, program):
    def wait_until_busy(wanted):
        deadline = time.monotonic() + 60
        while any(cluster.client.processing().values()) != wanted:
            assert time.monotonic() < deadline

    mixed_table(0, 20_000).to_csv("data.csv", index=False)
    cluster.add_workers(1)
    flags = "-t y --n-trees 100000 --max-features 2 --min-samples-leaf 1 --scheduler"
    fit = program("fit", "data.csv", *flags.split(), cluster.address)
    wait_until_busy(True)
    fit.send_signal(signal.SIGINT)
    assert (fit.wait(60), b"Traceback" in fit.stderr.read()) == (130, False)
    wait_until_busy(False)
    assert cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)) == 0


@pytest.mark.parametrize("dtype", [np.float64, BINNED_COLUMN])
def test_an_array_arrives_aligned_from_any_offset(dtype):
    numbers, buffers = np.arange(5).astype(dtype), []
    message = pickle.dumps(_Parcel.of(numbers), protocol=5, buffer_callback=buffers.append)
    shifted = memoryview(b"." + buffers[0].raw())[1:]
    arrived = pickle.loads(message, buffers=[shifted]).content
    assert arrived.ctypes.data % 4 == 0
    assert arrived.tolist() == numbers.tolist()


def test_a_cluster_with_no_workers_or_another_version_is_refused(cluster):
    with pytest.raises(treecli.TreecliError, match="has no workers"), patience(1):
        treecli.fit(IRIS, "species", scheduler=cluster.address)
    Path("older").mkdir()
    Path("older/sitecustomize.py").write_text("import treecli; treecli.__version__ = '0.0.1'")
    cluster.add_workers(1, PYTHONPATH="older")
    with pytest.raises(treecli.TreecliError, match=r"worker at .* has treecli 0\.0\.1"):
        treecli.fit(IRIS, "species", scheduler=cluster.address)


def test_an_unreachable_scheduler_gets_one_error(program):
    fit = program("fit", IRIS, "-t", "species", "--scheduler", free_address())
    errors = fit.communicate(timeout=60)[1].decode().splitlines()
    assert (fit.returncode, len(errors)) == (1, 1)
    assert "No Dask scheduler answers" in errors[0]


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(treecli.TreecliError, match=r'pip install "dask\[distributed\]"'):
        treecli.fit(IRIS, "species", scheduler=free_address())


@pytest.mark.parametrize("restarted", [False, True])
def test_a_tree_that_kills_every_worker_ends_in_an_error(cluster, restarted):
    Path("deadly").mkdir()
    Path("deadly/sitecustomize.py").write_text(
        "import os, treecli.learn.forest.learner; treecli.learn.forest.learner.grow_tree = lambda *_, **__: os._exit(1)"
    )
    cluster.add_workers(1, restarted, PYTHONPATH="deadly")
    with (
        pytest.raises(treecli.TreecliError, match="keep dying" if restarted else "failed during|lost all its workers"),
        patience(60 if restarted else 1),
    ):
        treecli.fit(IRIS, "species", scheduler=cluster.address, n_trees=3)


def test_paused_workers_lose_their_tasks_and_if_all_are_paused_it_is_an_error(cluster, monkeypatch):
    frame, options = mixed_table(0, 2000), {"n_trees": 60, "max_features": 2, "min_samples_leaf": 1, "cv": 0}
    local = saved_bytes(treecli.fit(frame, "y", **options))
    cluster.add_workers(2)
    monkeypatch.setattr("treecli.learn.cluster._LONGEST_PAUSE", 0.5)
    monkeypatch.setattr(Monitor, "advance", lambda _, trees: trees and cluster.pause(cluster.workers[0]))
    for _ in ("in the middle of the fit", "before it"):
        assert saved_bytes(treecli.fit(frame, "y", scheduler=cluster.address, **options)) == local
    cluster.pause(cluster.workers[1])
    with pytest.raises(treecli.TreecliError, match="has paused all its workers"), patience(1):
        treecli.fit(frame, "y", scheduler=cluster.address, **options)


def test_an_adaptive_cluster_is_made_to_start_a_worker():
    options = {"n_trees": 3, "max_features": 2, "min_samples_leaf": 1}
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, threads_per_worker=1) as adaptive:
        adaptive.adapt(maximum=1, interval="100ms")
        model = treecli.fit(IRIS, "species", scheduler=adaptive.scheduler_address, **options)
    assert saved_bytes(model) == saved_bytes(treecli.fit(IRIS, "species", **options))
