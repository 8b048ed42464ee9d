"""Tables larger than memory: peak memory, time against memory and XGBoost, a cluster, and growth with the rows.

Each figure is one run of a whole command. It reads /proc, and so needs Linux.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from distributed import LocalCluster
from report import print_setting, print_table

FOLDER, SCRATCH = Path(sys.argv[1]).resolve(), tempfile.TemporaryDirectory()
TREECLI = [sys.executable, "-m", "treecli"]
FORMATS = {"Parquet": "", "CSV": ".csv"}
ROUNDS, RATE, LIMIT = "50", "0.2", "--memory-limit 1GB"
FIXED = f"--n-trees {ROUNDS} --learning-rate {RATE} --cv 0"
KINDS = ["--model tree", "--model forest", FIXED, "--model additive", "--model best"]


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peak of anonymous memory
    printed: str
    model: Path | None = None

    @property
    def loss(self) -> float:
        if not self.model:
            return float(self.printed)
        scores = json.loads(measure(*TREECLI, "evaluate", self.model, FOLDER / "test.parquet", "--json").printed)
        return float(scores["log_loss"])


def measure(*command: str | Path) -> Run:
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as out:
        process = subprocess.Popen(command, stdout=out)
        while process.poll() is None:
            with suppress(OSError, TypeError):  # it has just ended
                peak = max(
                    peak, int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
                )
            time.sleep(0.02)
        if process.returncode:
            sys.exit(f"{command} failed.")
        out.seek(0)
        return Run(time.perf_counter() - start, peak * 1024 / 1e6, out.read())


def table(millions: int, form: str) -> Path:
    return FOLDER / f"{millions}m{FORMATS[form]}"


@cache
def fit(millions: int, form: str, flags: str) -> Run:
    model = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / "model.joblib"
    run = measure(*TREECLI, "fit", table(millions, form), "-t", "y", "-o", model, "--json", "--quiet", *flags.split())
    assert json.loads(run.printed)["out_of_core"] == (LIMIT in flags)
    return run._replace(model=model)


def booster() -> Iterator[list[str]]:
    peer = sys.executable, Path(__file__).with_name("large_peer.py")
    for form in FORMATS:
        runs = {
            "on disk": (own := fit(10, form, f"{FIXED} {LIMIT}")),
            "in memory": fit(10, form, f"{FIXED} --memory-limit 16GB"),
            "XGBoost, external memory": measure(*peer, table(10, form), FOLDER / "test.parquet", ROUNDS, RATE),
        }
        for name, run in runs.items():
            ratio = f"{own.seconds / run.seconds:.2f} ×"
            yield [form, name, f"{run.seconds:.0f}", ratio, f"{run.megabytes:,.0f}", f"{run.loss:.4f}"]


def cluster() -> Iterator[list[str]]:
    options = {"threads_per_worker": 1, "memory_limit": "700MB", "host": "127.0.0.1", "dashboard_address": None}
    for form in FORMATS:
        with LocalCluster(n_workers=3, **options) as workers:
            run = fit(10, form, f"{FIXED} {LIMIT} --scheduler {workers.scheduler_address}")
        alone = fit(10, form, f"{FIXED} {LIMIT}")
        is_same = run.model.read_bytes() == alone.model.read_bytes()
        yield [form, f"{run.seconds:.0f}", f"{run.seconds / alone.seconds:.2f} ×", f"{run.megabytes:.0f}", str(is_same)]


def growth() -> Iterator[list[str]]:
    for form in FORMATS:
        small, large = (fit(millions, form, f"{FIXED} {LIMIT}").seconds for millions in (4, 40))
        yield [form, f"{small:.0f}", f"{large:.0f}", f"{large / small:.1f} ×"]


def memory() -> Iterator[list[str]]:
    for flags in KINDS:
        runs = [fit(millions, form, f"{flags} {LIMIT}") for millions in (10, 40) for form in FORMATS]
        yield [f"`{flags}`", *(f"{run.megabytes:.0f}" for run in runs)]


HEADERS = {
    booster: ["files", "fit", "seconds", "time on disk, against it", "MB", "test log loss"],
    cluster: ["files", "seconds", "against no cluster", "client's MB", "the same bytes"],
    growth: ["files", "4 million rows, seconds", "40 million", "ratio"],
    memory: ["peak MB", *(f"{millions} million, {form}" for millions in (10, 40) for form in FORMATS)],
}

if __name__ == "__main__":
    print_setting(["numpy", "pyarrow", "xgboost", "distributed"])
    for section, header in HEADERS.items():
        if section.__name__ in (sys.argv[2:] or [section.__name__]):
            print_table(section.__name__.capitalize(), header, section())
