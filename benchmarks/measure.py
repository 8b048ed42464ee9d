"""One measurement, in a process of its own. Prints its result as JSON. `speed.py` runs these in turn."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import tables
from learners import LEARNERS, Settings, loss

REPEATS = 5
ENOUGH_SECONDS = 10


def timed(action: Callable[[], Any], repeats: int = REPEATS) -> tuple[float, Any]:
    """The median over the repeats, of which there are fewer if they are slow."""
    seconds, result = [], None
    while len(seconds) < repeats and sum(seconds) < ENOUGH_SECONDS:
        del result
        start = time.perf_counter()
        result = action()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def prepare(path: str, shape: list[int] | str) -> dict[str, Any]:
    """Write a table: as a pickle of its two parts, or its training part as CSV."""
    if path.endswith(".csv"):
        train = tables.public_table(shape)[0] if isinstance(shape, str) else tables.synthetic(*shape)[0].round(6)
        train.to_csv(path, index=False)
    else:
        pd.to_pickle(tables.coded_diamonds() if isinstance(shape, str) else tables.synthetic(*shape), path)
    return {}


def fit(path: str, learner: str, settings: dict[str, Any], in_use: bool) -> dict[str, Any]:
    """With `in_use`, also time predicting and size the model's file."""
    train, test = pd.read_pickle(path)
    chosen = Settings(**settings)
    LEARNERS[learner](
        train.iloc[:200, -3:], Settings(chosen.classifying, chosen.trees and 2, chosen.trees and 1)
    )  # imports
    seconds, model = timed(lambda: LEARNERS[learner](train, chosen))
    result = {"seconds": seconds, "loss": loss(model.predict(test.iloc[:, :-1]), test["target"], chosen.classifying)}
    if in_use and model.save:
        rows, file = train.iloc[:, :-1], Path(path).with_suffix(".joblib")
        model.save(file)
        result |= {"predict": timed(lambda: model.predict(rows), 5)[0], "bytes": file.stat().st_size}
    return result


def read(path: str) -> dict[str, Any]:
    """A clean CSV file to the arrays that treecli trains on, against pandas alone on one thread."""
    from treecli.data.options import ColumnOptions
    from treecli.data.training import read_training_data
    from treecli.io.options import ReadOptions

    pd.set_option("mode.max_threads", 1)
    ours = partial(read_training_data, path, ReadOptions(), ColumnOptions(target="target"), None, note=print)
    readers = {"1": partial(ours, 1), "2": partial(ours, 2), "pandas": partial(pd.read_csv, path)}
    rounds = [{name: timed(reader, 1)[0] for name, reader in readers.items()} for _ in range(11)]
    return {name: statistics.median(seconds[name] for seconds in rounds) for name in readers}


if __name__ == "__main__":
    print(json.dumps({"prepare": prepare, "fit": fit, "read": read}[sys.argv[1]](*json.loads(sys.argv[2]))))
