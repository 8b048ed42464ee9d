"""The sections of `make bench` on boosting."""

import sys
from collections.abc import Iterator

from report import print_table
from runs import TREECLI, measure, ratio, run

JOBS: dict[str, tuple[list[int] | str, int]] = {
    "100 rounds, 200,000 × 28, two classes": ([200_000, 28], 100),
    "500 rounds, diamonds": ("diamonds", 500),
    "50 rounds, 50,000 × 28, seven classes": ([50_000, 28, 7], 50),
}
PEERS = ("LightGBM", "XGBoost")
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
            row += [ratio(f"{job}, {what}", speed_up, 1)]
        yield [*row, ratio(f"{job}, loss", found["treecli"]["loss"] / found["LightGBM"]["loss"], most=1.03)]


def memory_rows() -> Iterator[list[str]]:
    measure("prepare", "table.pickle", [1_000_000, 28])
    table, *peaks = (measure("boost_alone", "table.pickle", name) for name in (None, "treecli", *PEERS))
    for name, peak in zip(("treecli", *PEERS), peaks, strict=True):
        share = ratio(
            f"{name}, memory", peaks[0]["megabytes"] / peak["megabytes"], most=1 if name == "LightGBM" else 99
        )
        megabytes = peak["megabytes"], peak["megabytes"] - table["megabytes"]
        yield [name, f"{peak['seconds']:.1f}", *(f"{one:.0f}" for one in megabytes), share * (name != "treecli")]


def boosting_section() -> None:
    seconds = "seconds: treecli / LightGBM / XGBoost"
    header = ["job", f"fit, {seconds}", "faster by", "predict, the same", "faster by", "test loss over LightGBM's"]
    print_table("Boosting", header, job_rows())
    header = ["library", "seconds", "peak MB", "beyond the DataFrame", "treecli's peak over it"]
    print_table("100 rounds on 1,000,000 × 28", header, memory_rows())


def best_rows() -> Iterator[list[str]]:
    totals = [0.0, 0.0]
    for name, classifying in measure("suite")["classifying"].items():
        if name == "leaves":  # on which CatBoost would take most of its time
            continue
        task, kind = ("classification", "CatBoostClassifier") if classifying else ("regression", "CatBoostRegressor")
        ours = [TREECLI, "fit", f"{name}.csv", "-t", "target", "--task", task, "--model", "best", "--jobs", "2", "-q"]
        seconds = run(ours)[0], run([sys.executable, "-c", CATBOOST, f"{name}.csv", kind])[0]
        totals = [total + one for total, one in zip(totals, seconds, strict=True)]
        yield [name, *(f"{one:.1f}" for one in seconds), ratio(name, seconds[0] / seconds[1])]
    yield ["all", *(f"{one:.1f}" for one in totals), ratio("best", totals[0] / totals[1], most=1)]


def best_section() -> None:
    print_table("The whole `--model best` command", ["table", "seconds", "CatBoost's", "over CatBoost's"], best_rows())
