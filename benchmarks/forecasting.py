"""`make bench-forecast`: the error and the time of `treecli forecast`, beside statsforecast's and mlforecast's.

Those need an older pandas than treecli does, so this runs in an environment of its own, and is given treecli's path.
"""

import io
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from forecast_tables import Job, jobs, made_up
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.target_transforms import Differences, LocalStandardScaler
from report import print_setting, print_table
from runs import Run, finish, lead, loss_ratio, ratio, run
from statsforecast import StatsForecast
from statsforecast.models import AutoETS, SeasonalNaive

KEYS = ["unique_id", "ds"]
PEERS = "AutoETS", "LGBMRegressor", "SeasonalNaive"


def ours(table: pd.DataFrame, horizon: int) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "past.csv"), index=False)
        flags = f"-q -t y --time ds --series unique_id --horizon {horizon} --interval 0.8 --jobs 2"
        return run([sys.argv[1], "forecast", str(file), *flags.split()])


def forecasts(past: pd.DataFrame, job: Job) -> pd.DataFrame:
    own = pd.read_csv(io.StringIO(ours(past, job.horizon)[2]), parse_dates=["ds"])
    models = [AutoETS(job.season), SeasonalNaive(job.season)]
    classic = StatsForecast(models, job.freq, n_jobs=1 if job.each_alone else 2).forecast(job.horizon, past)
    transforms = [Differences([job.season]), LocalStandardScaler()]
    boosted = MLForecast(LGBMRegressor(verbose=-1), job.freq, range(1, job.season + 1), target_transforms=transforms)
    return own.merge(classic, on=KEYS).merge(boosted.fit(past).predict(job.horizon), on=KEYS)


def accuracy_rows() -> Iterator[list[object]]:
    for job in jobs():
        series = job.table.groupby("unique_id")
        past = job.table[series.cumcount(ascending=False) >= job.horizon]
        parts = [rows for _, rows in past.groupby("unique_id")] if job.each_alone else [past]
        found = pd.concat([forecasts(part, job) for part in parts]).merge(job.table, on=KEYS)
        scales = past.groupby("unique_id")["y"].diff(job.season).abs().groupby(past["unique_id"]).mean()
        errors = found[["prediction", *PEERS]].sub(found["y"], axis=0).abs().groupby(found["unique_id"]).mean()
        mase = errors.div(scales, axis=0).mean()
        coverage = found["y"].between(found["lower"], found["upper"]).mean()
        loss_ratio(job.name, mase["prediction"] / mase["SeasonalNaive"], most=1.05)
        yield [
            job.name,
            series.ngroups,
            job.horizon,
            mase["prediction"],
            *mase["prediction"] / mase[[*PEERS]],
            coverage,
        ]


def accuracy() -> None:
    rows = list(accuracy_rows())
    for name, some in (("mean of the first six", rows[:6]), ("mean of all", rows[:])):
        *ratios, coverages = list(zip(*some, strict=True))[4:]
        rows.append([name, "", "", None, *map(statistics.geometric_mean, ratios), statistics.fmean(coverages)])
    header = ["table", "series", "ahead", "MASE", "against AutoETS", "mlforecast", "the last season", "80% range holds"]
    cells = (
        [*row[:3], f"{row[3]:.3f}" if row[3] else "", *(f"{one:.2f}" for one in row[4:7]), f"{row[7]:.0%}"]
        for row in rows
    )
    print_table("Forecasts", header, cells)


def speed() -> None:
    table, start = made_up(1000), time.perf_counter()
    StatsForecast([AutoETS(12)], "MS", n_jobs=2).forecast(12, table, level=[80])
    peer = time.perf_counter() - start
    seconds = [statistics.median(ours(made_up(count), 12)[0] for _ in range(3)) for count in (1000, 10_000)]
    seconds.append(ours(made_up(100_000), 12)[0])
    rows = [
        [
            "1,000",
            f"{seconds[0]:.1f}",
            f"{lead('AutoETS', peer / seconds[0])} as fast as AutoETS ({peer:.0f} s)",
        ]
    ]
    for count, now, before in zip((10_000, 100_000), seconds[1:], seconds, strict=False):
        rows.append(
            [f"{count:,}", f"{now:.1f}", f"{ratio('more series', now / before, most=12)} the time of a tenth as many"]
        )
    print_table("Forecasting time", ["monthly series", "seconds", "which is"], rows)


if __name__ == "__main__":
    print_setting(["statsforecast", "mlforecast", "lightgbm"])
    for section in sys.argv[2:] or ("accuracy", "speed"):
        {"accuracy": accuracy, "speed": speed}[section]()
    finish()
