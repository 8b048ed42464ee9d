"""One measurement, in a process of its own. Prints its result as JSON. `speed.py` runs these in turn."""

import json
import logging
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import chess
import numpy as np
import pandas as pd
import tables
from boosters import BOOSTERS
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
        named = {"diamonds": tables.coded_diamonds, "flights": tables.flights}
        pd.to_pickle(named[shape]() if isinstance(shape, str) else tables.synthetic(*shape), path)
    return {}


def prepare_chess() -> dict[str, Any]:
    for part, table in zip(("train", "test"), tables.split(chess.endgames()), strict=True):
        table.to_csv(f"{part}.csv", index=False)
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
    if in_use:
        result["predict"] = timed(partial(model.predict, train.iloc[:, :-1]), 9)[0]
    if in_use and model.save:
        model.save(file := Path(f"{learner}.joblib"))
        result["bytes"] = file.stat().st_size
    return result


def boost(shape: list[int] | str, rounds: int) -> dict[str, Any]:
    """Each library's median seconds to fit and to predict the training rows, in turns, and its test loss."""
    if classifying := shape != "diamonds":
        train, test = tables.flights() if shape == "flights" else tables.synthetic(*shape)
    else:
        train, test = tables.with_categories(*tables.public_table(shape))
    rows = train.iloc[:, :-1]
    found: dict[str, dict[str, list[float]]] = {name: {"fit": [], "predict": [], "loss": []} for name in BOOSTERS}
    for name in [*BOOSTERS] * 7:
        seconds, outputs_of = timed(partial(BOOSTERS[name], train, classifying, rounds), 1)
        found[name]["fit"].append(seconds)
        found[name]["predict"].append(timed(partial(outputs_of, rows), 1)[0])
        outputs, truth = outputs_of(test.iloc[:, :-1]), test["target"].to_numpy()
        shares = outputs[range(len(truth)), truth] if classifying else None
        found[name]["loss"].append(float(-np.log(shares).mean()) if classifying else loss(outputs, truth, False))
    return {name: {what: statistics.median(values) for what, values in own.items()} for name, own in found.items()}


def boost_alone(path: str, library: str | None) -> dict[str, Any]:
    """For the peak memory. With no library, of the table alone."""
    train = pd.read_pickle(path)[0]
    return {"seconds": timed(partial(BOOSTERS[library], train, True, 100), 1)[0]} if library else {}


def boost_crowded() -> dict[str, Any]:
    """A booster's median seconds on flights: on one thread and on two, alone and beside a busy process."""
    import treecli

    fit = partial(treecli.fit, tables.flights()[0], "target", learning_rate=0.1, n_trees=100, cv=0)
    found = {f"alone, {jobs}": timed(partial(fit, jobs=jobs), 7)[0] for jobs in (1, 2)}
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            return found | {f"crowded, {jobs}": timed(partial(fit, jobs=jobs), 7)[0] for jobs in (1, 2)}
        finally:
            busy.kill()


def suite() -> dict[str, Any]:
    """Write each public table's training part, and say whether it has classes."""
    for name in tables.PUBLIC:
        prepare(f"{name}.csv", name)
    return {"classifying": {name: row[3] for name, row in tables.PUBLIC.items()}}


def write(name: str) -> dict[str, Any]:
    table = tables.many_classes(200_000, 1000) if name == "classes" else tables.awkward(name)
    table.to_csv(f"{name}.csv", index=False)
    return {}


def by_hand(path: str) -> pd.DataFrame:
    """What a user of pandas writes for the awkward tables."""
    table = pd.read_csv(path, dtype={"amount": str})
    table["amount"] = table["amount"].str.replace("$", "").str.replace(",", "").astype(float)
    if "when" in table:
        table["when"] = pd.to_datetime(table["when"], format="%m/%d/%Y %H:%M:%S")
    return table


def read(path: str, peer: str, repeats: int) -> dict[str, Any]:
    """A CSV file to the arrays that treecli trains on, against pandas on one thread or treecli on another file."""
    from treecli.data.options import ColumnOptions
    from treecli.data.training import read_training_data
    from treecli.io.options import ReadOptions
    from treecli.tasks.inference import read_target

    def ours(path: str, jobs: int) -> object:
        return read_training_data(path, ReadOptions(), ColumnOptions(target="target"), None, read_target, jobs, print)

    pd.set_option("mode.max_threads", 1)
    peers = {"pandas": partial(pd.read_csv, path), "by hand": partial(by_hand, path)}
    readers = {
        "1": partial(ours, path, 1),
        "2": partial(ours, path, 2),
        "peer": peers.get(peer, partial(ours, peer, 1)),
    }
    rounds = [{name: timed(reader, 1)[0] for name, reader in readers.items()} for _ in range(repeats)]
    return {name: statistics.median(seconds[name] for seconds in rounds) for name in readers}


if __name__ == "__main__":
    logging.getLogger("treecli").setLevel(logging.ERROR)
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
