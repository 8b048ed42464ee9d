"""The sections of `make bench` on boosting."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

from report import print_table
from runs import HERE, TREECLI, lead, loss_ratio, measure, ratio, run

JOBS: dict[str, tuple[list[int] | str, int]] = {
    "100 rounds, flights": ("flights", 100),
    "100 rounds, 200,000 × 28, two classes": ([200_000, 28], 100),
    "500 rounds, diamonds": ("diamonds", 500),
    "50 rounds, 50,000 × 28, seven classes": ([50_000, 28, 7], 50),
}
PEERS = ("LightGBM", "XGBoost")
RELEASE = "aeafcc0"  # the commit of version 0.2.0, which always grew a tree for each class
CATBOOST = """
import sys, catboost, pandas as pd
table = pd.read_csv(sys.argv[1])
target = table.pop("target")
texts = list(table.select_dtypes("str"))
model = getattr(catboost, sys.argv[2])(cat_features=texts, thread_count=2, verbose=0, allow_writing_files=False)
model.fit(table.fillna(dict.fromkeys(texts, "")), target).save_model("peer.cbm")
"""


def job_rows() -> Iterator[list[str]]:
    for job, (table, rounds) in JOBS.items():
        found, row = measure("boost", table, rounds), [job]
        for what, digits in (("fit", 2), ("predict", 3)):
            speed_up = min(found[peer][what] for peer in PEERS) / found["treecli"][what]
            row += [" / ".join(f"{found[name][what]:.{digits}f}" for name in ("treecli", *PEERS))]
            row += [lead(f"{job}, {what}", speed_up, 2 if table == "flights" else 1)]
        yield [*row, loss_ratio(job, found["treecli"]["loss"] / found["LightGBM"]["loss"], most=1.03)]


def memory_rows() -> Iterator[list[str]]:
    measure("prepare", "table.pickle", [1_000_000, 28])
    table, *peaks = (measure("boost_alone", "table.pickle", name) for name in (None, "treecli", *PEERS))
    for name, peak in zip(("treecli", *PEERS), peaks, strict=True):
        share = lead(f"{name}, memory", peak["megabytes"] / peaks[0]["megabytes"])
        megabytes = peak["megabytes"], peak["megabytes"] - table["megabytes"]
        yield [name, f"{peak['seconds']:.1f}", *(f"{one:.0f}" for one in megabytes), share * (name != "treecli")]


def boosting_section() -> None:
    seconds = "seconds: treecli / LightGBM / XGBoost"
    header = ["job", f"fit, {seconds}", "faster by", "predict, the same", "faster by", "test loss over LightGBM's"]
    print_table("Boosting", header, job_rows())
    header = ["library", "seconds", "peak MB", "beyond the DataFrame", "treecli's is smaller by"]
    print_table("100 rounds on 1,000,000 × 28", header, memory_rows())


def crowding_section() -> None:
    found = measure("boost_crowded")
    cost = ratio("a booster beside a busy process", found["crowded, 2"] / found["alone, 1"], most=1.3)
    header = ["1 thread alone, seconds", "2 alone", "1 crowded", "2 crowded", "that over 1 alone"]
    print_table("Beside a busy process", header, [[*(f"{one:.2f}" for one in list(found.values())[1:]), cost]])


def best_rows() -> Iterator[list[str]]:
    totals = [0.0, 0.0]
    for name, classifying in measure("suite")["classifying"].items():
        if name == "leaves":  # on which CatBoost would take most of its time
            continue
        task, kind = ("classification", "CatBoostClassifier") if classifying else ("regression", "CatBoostRegressor")
        ours = [TREECLI, "fit", f"{name}.csv", "-t", "target", "--task", task, "--model", "best", "--jobs", "2", "-q"]
        seconds = run(ours)[0], run([sys.executable, "-c", CATBOOST, f"{name}.csv", kind])[0]
        totals = [total + one for total, one in zip(totals, seconds, strict=True)]
        yield [name, *(f"{one:.1f}" for one in seconds), ratio(name, seconds[1] / seconds[0])]
    yield ["all", *(f"{one:.1f}" for one in totals), lead("best", totals[1] / totals[0])]


def best_section() -> None:
    print_table("The whole `--model best` command", ["table", "seconds", "CatBoost's", "faster by"], best_rows())


def release_command() -> list[str]:
    """It is built once, from the repository's history, and shares this environment's libraries."""
    folder = HERE.parent / "build" / RELEASE
    if not folder.exists():
        source = f"git+{HERE.parent.as_uri()}@{RELEASE}"
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--target", folder, source], check=True
        )
    return ["env", f"PYTHONPATH={folder}", sys.executable, str(folder / "bin" / "treecli")]


def classes_rows() -> Iterator[list[str]]:
    measure("prepare_chess")
    found = []
    for title, command in (("one tree for all", [TREECLI]), ("a tree for each", release_command())):
        seconds, _, summary = run([*command, "fit", "train.csv", "-ttarget", "--model=best", "--jobs=2", "--json"])
        log_loss = json.loads(run([TREECLI, "evaluate", "model.joblib", "test.csv", "--json"])[2])["log_loss"]
        found.append((seconds, json.loads(summary)["leaves"], os.path.getsize("model.joblib") / 2**20, log_loss))
        yield [title, *map(format, found[-1], (".1f", ",", ".1f", ".3f"))]
    seconds, leaves, size, log_loss = (ours / theirs for ours, theirs in zip(*found, strict=True))
    goals = [ratio(f"many classes, {what}", one, most=1 / 3) for what, one in (("time", seconds), ("leaves", leaves))]
    yield ["the first over the second", *goals, ratio("file", size), loss_ratio("many classes", log_loss, 1.02)]


def classes_section() -> None:
    print_table("Many classes", ["a round is", "seconds", "leaves", "file, MB", "test log loss"], classes_rows())
