"""XGBoost's external-memory mode on a folder of Parquet or a CSV file. Prints its test log loss."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import xgboost

CSV_BLOCK_BYTES = 64 << 20


def batches(path: Path) -> Iterator[pa.RecordBatch]:
    if not path.is_dir():
        yield from pyarrow.csv.open_csv(path, pyarrow.csv.ReadOptions(block_size=CSV_BLOCK_BYTES))
        return
    for part in sorted(path.iterdir()):
        yield from pyarrow.parquet.ParquetFile(part).iter_batches(250_000)


def arrays(rows: pa.RecordBatch | pa.Table) -> dict[str, np.ndarray]:
    *features, target = (column.to_numpy().astype(np.float32) for column in rows.columns)
    return {"data": np.column_stack(features), "label": target}


class Batches(xgboost.DataIter):
    def __init__(self, path: Path, folder: str) -> None:
        self._path, self._batches = path, batches(path)
        super().__init__(cache_prefix=f"{folder}/cache")

    def next(self, input_data: Callable[..., None]) -> bool:
        if (batch := next(self._batches, None)) is not None:
            input_data(**arrays(batch))
        return batch is not None

    def reset(self) -> None:
        self._batches = batches(self._path)


def main(path: str, test: str, rounds: str, rate: str) -> None:
    """With treecli's fixed booster's settings."""
    params = {"objective": "binary:logistic", "eta": float(rate), "lambda": 0, "min_child_weight": 1e-3, "nthread": 2}
    params |= {"tree_method": "hist", "grow_policy": "lossguide", "max_leaves": 31, "max_depth": 0}
    with tempfile.TemporaryDirectory() as folder:
        model = xgboost.train(params, xgboost.ExtMemQuantileDMatrix(Batches(Path(path), folder)), int(rounds))
    rows = arrays(pyarrow.parquet.read_table(test))
    shares = model.inplace_predict(rows["data"])
    print(-np.log(np.where(rows["label"], shares, 1 - shares)).mean())


if __name__ == "__main__":
    main(*sys.argv[1:])
