"""`make bench`: treecli beside its peers. Name sections (see `main`) or fitting jobs to run only those.

This process imports nothing heavy, because a child's peak memory starts from its parent's.
"""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from math import inf
from pathlib import Path

from boosting import best_section, boosting_section, classes_section, crowding_section
from fitting import JOBS, fit_section
from report import print_setting, print_table
from runs import HERE, TREECLI, Run, failures, finish, lead, measure, ratio, run

SCRIPT = """
import sys, joblib, pandas as pd
from sklearn.{module} import {estimator}
table = pd.read_csv(sys.argv[1])
target = table.pop({target!r})
joblib.dump({estimator}({settings}).fit({features}, target), "peer.joblib")
"""
COMPARED = ["command", "seconds, treecli / script", "faster by", "peak MB", "smaller by"]


def scaling_rows(shapes: list[list[int]], depth: int | None, most: float) -> Iterator[list[str]]:
    earlier: dict[int, tuple[float, float]] = {}
    for at, shape in enumerate(shapes):
        measure("prepare", "table.pickle", shape)
        tree, forest = (
            measure("fit", "table.pickle", "treecli", settings | {"depth": depth}, False)["seconds"]
            for settings in ({}, {"trees": 20, "columns": int(shape[1] ** 0.5)})
        )
        earlier[at] = tree, forest
        growth = [
            ratio(f"scaling to {shape}", now / before, most=most)
            for now, before in zip((tree, forest), earlier.get(at - 2, ()), strict=False)
        ] or ["", ""]
        yield [f"{shape[0]:,} × {shape[1]:,}", f"{tree:.3f}", growth[0], f"{forest:.3f}", growth[1]]


def scaling_section() -> None:
    header = ["table", "1 tree, seconds", "against a tenth", "20 trees, seconds", "against a tenth"]
    longer = [[rows, 28] for rows in (10_000, 30_000, 100_000, 300_000, 1_000_000)]
    print_table("More rows", header, scaling_rows(longer, None, 15))
    wider = [[20_000, columns] for columns in (30, 100, 300, 1000, 3000)]
    print_table("More columns, to depth 8", header, scaling_rows(wider, 8, 11))


def compare(what: str, ours: str, theirs: list[str], repeats: int, faster: float = 0, smaller: float = 0) -> list[str]:
    """With a goal for how much `faster` it is to be, the script does the same job, and so must not be the quicker."""
    commands = [TREECLI, *ours.split()], [sys.executable, "-c", *theirs]
    runs = [[run(command) for command in commands] for _ in range(repeats)]
    seconds, megabytes = (
        [statistics.median(pair[side][figure] for pair in runs) for side in (0, 1)] for figure in (0, 1)
    )
    return [
        what,
        f"{seconds[0]:.2f} / {seconds[1]:.2f}",
        (lead if faster else ratio)(f"{what}, time", seconds[1] / seconds[0], faster),
        f"{megabytes[0]:.0f} / {megabytes[1]:.0f}",
        ratio(f"{what}, memory", megabytes[1] / megabytes[0], smaller),
    ]


def script(path: str, estimator: str, settings: str = "", target: str = "target", features: str = "table") -> list[str]:
    module = "ensemble" if "Forest" in estimator else "tree"
    return [
        SCRIPT.format(module=module, estimator=estimator, settings=settings, target=target, features=features),
        path,
    ]


def command_rows() -> Iterator[list[str]]:
    Path("iris.csv").write_bytes((HERE.parent / "sample_data" / "iris.csv").read_bytes())
    yield compare(
        "`fit` on iris",
        "fit iris.csv -t species",
        script("iris.csv", "DecisionTreeClassifier", target="species"),
        11,
        2.5,
    )
    imports = ["import numpy, typer, rich.console"]
    yield compare("`--help`, against importing NumPy, Typer and Rich", "--help", imports, 11)
    yield compare("`show`, against the same", "show", imports, 11)
    measure("prepare", "diamonds.csv", "diamonds")
    for model, estimator in (("tree", "DecisionTreeRegressor"), ("forest", "RandomForestRegressor")):
        theirs = script("diamonds.csv", estimator, features="pd.get_dummies(table)")
        yield compare(f"default {model} on diamonds", f"fit diamonds.csv -t target --model {model}", theirs, 3, 1)
    measure("prepare", "large.csv", [1_000_000, 28])
    ours = "fit large.csv -t target --n-trees 20 --max-features 5 --min-samples-leaf 1 --jobs 2"
    theirs = script("large.csv", "RandomForestClassifier", "20, max_features=5, n_jobs=2")
    yield compare("20 trees on a 1,000,000 × 28 file", ours, theirs, 1, 1, 1 / 0.6)


def commands_section() -> None:
    print_table("Whole commands", COMPARED, command_rows())


def reading_rows() -> Iterator[list[str]]:
    measure("prepare", "clean.csv", [200_000, 28])
    for name in ("dressed", "plain", "one"):
        measure("write", name)
    for what, path, peer, described, repeats in (
        ("200,000 × 28 plain numbers", "clean.csv", "pandas", "`pandas.read_csv`", 11),
        ("1,000,000 of `$1,250.50` and `3/7/2024 9:05:00`", "dressed.csv", "by hand", "that, cleaned by hand", 5),
        ("1,000,000 × 2 numbers with one `$5`", "one.csv", "by hand", "the same", 7),
        ("the same", "one.csv", "plain.csv", "treecli without the `$5`", 11),
    ):
        seconds = measure("read", path, peer, repeats)
        ratios = (ratio(f"reading {path}, {jobs} threads", seconds[jobs] / seconds["peer"], most=1.5) for jobs in "12")
        yield [what, described, f"{seconds['peer']:.2f}", *ratios]


def reading_section() -> None:
    print_table("Reading", ["file", "against", "its seconds", "1 thread", "2 threads"], reading_rows())


def stress_rows() -> Iterator[list[str]]:
    measure("write", "classes")
    theirs = run([sys.executable, "-c", *script("classes.csv", "DecisionTreeClassifier", "max_depth=4")])
    for command in (
        "fit classes.csv -t target --max-depth 4",
        "evaluate model.joblib classes.csv",
        "predict model.joblib classes.csv",
    ):
        what = f"`{command.split()[0]}`, 200,000 rows of 1,000 classes"
        yield stress_row(what, run([TREECLI, *command.split()]), theirs, most_megabytes=600)
    with open("line.csv", "wb") as file:
        file.writelines([b"x,target\n", *[b"1234567," * 125_000] * 200])
    ours = run([TREECLI, "fit", "line.csv", "-t", "target"], fails=True)
    theirs = run([sys.executable, "-c", "import pandas; open('line.csv').readlines()"])
    yield stress_row("refusing a 200 MB line", ours, theirs, most_seconds=2)


def stress_row(what: str, ours: Run, theirs: Run, most_seconds: float = inf, most_megabytes: float = inf) -> list[str]:
    ratio(f"{what}, seconds", ours[0], most=most_seconds)
    ratio(f"{what}, MB", ours[1], most=most_megabytes)
    return [
        what,
        f"{ours[0]:.1f}",
        ratio(what, ours[0] / theirs[0]),
        f"{ours[1]:.0f}",
        ratio(what, ours[1] / theirs[1]),
    ]


def stress_section() -> None:
    print_table(
        "Under stress", ["command", "seconds", "against the script", "peak MB", "against the script"], stress_rows()
    )


def opening_section() -> None:
    measure("prepare", "numbers.csv", [100_000, 8, 0])
    measure("prepare", "ten.csv", [10, 8, 0])
    run([TREECLI, "fit", "numbers.csv", "-t", "target", "--n-trees=190", "--max-features=3", "--min-samples-leaf=1"])
    load = ["import joblib, pandas; joblib.load('model.joblib')"]
    rows = (
        compare(f"`{command.split()[0]}`{what}", command, load, 3, smaller=0.7)
        for command, what in (("show --depth 3", ""), ("predict model.joblib ten.csv", " of ten rows"))
    )
    print_table(f"A model file of {os.path.getsize('model.joblib') / 2**20:.0f} MB", COMPARED, rows)


def cluster_section() -> None:
    measure("prepare", "clean.csv", [200_000, 28])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    dask, quiet = [sys.executable, "-m", "dask"], ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", *quiet]
    commands = [*dask, "scheduler", "--host", address, *quiet], worker, worker
    cluster = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    fit = [TREECLI, "fit", "clean.csv", "--target=target", "--n-trees=100", "--max-features=5", "--min-samples-leaf=1"]
    try:
        rounds = [[run([*fit, "--jobs=2", *flags])[0] for flags in ([], ["--scheduler", address])] for _ in range(3)]
    finally:
        for process in cluster:
            process.kill()
    local, remote = map(statistics.median, zip(*rounds, strict=True))
    row = [f"{local:.1f}", f"{remote:.1f}", ratio("cluster", remote / local)]
    print_table("A cluster", ["2 threads, seconds", "2 workers, seconds", "slower by"], [row])


def script_section(name: str) -> None:
    if subprocess.run([sys.executable, str(HERE / f"{name}.py")]).returncode:
        failures.append(name)


def main() -> None:
    sections = {
        "fit": fit_section,
        "boosting": boosting_section,
        "crowding": crowding_section,
        "best": best_section,
        "classes": classes_section,
        "scaling": scaling_section,
        "commands": commands_section,
        "reading": reading_section,
        "stress": stress_section,
        "opening": opening_section,
        "cluster": cluster_section,
        "reasons": partial(script_section, "reasons"),
        "shortcuts": partial(script_section, "shortcuts"),
    }
    known = sections | {name: partial(fit_section, [job]) for name, job in JOBS.items()}
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"No section is called {min(unknown)}. There are: {', '.join(known)}.")
    print_setting(
        ["treecli", "numpy", "pandas", "scikit-learn", "scikit-learn-intelex", "ydf", "lightgbm", "xgboost", "catboost"]
    )
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or sections:
            known[name]()
    finish()


if __name__ == "__main__":
    main()
