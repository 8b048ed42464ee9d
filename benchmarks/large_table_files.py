"""Writing the tables for large_tables.py: 28 columns of numbers and two classes, a million rows at a time."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

COLUMNS, PART_ROWS, TEST_ROWS = 28, 1_000_000, 300_000


def part(seed: int, rows: int = PART_ROWS) -> pa.Table:
    """The log-odds have a slope in every column, three products and a wave, so more rows and rounds keep paying."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(COLUMNS, rows)).round(4)
    odds = (x / np.arange(2, COLUMNS + 2)[:, None]).sum(axis=0) + np.sin(2 * x[6])
    odds += x[0] * x[1] + 0.7 * x[2] * (x[3] > 0.5) + 0.5 * abs(x[4]) * x[5]
    return pa.table({**{f"x{at}": own for at, own in enumerate(x)}, "y": 1 * (random.logistic(size=rows) < odds)})


def write_files(folder: Path, sizes: list[int]) -> None:
    """For each size in millions of rows, a folder of Parquet and one CSV file of the same rows; and a test file."""
    folder.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(part(1000, TEST_ROWS), folder / "test.parquet")
    for size in sizes:
        if (csv := folder / f"{size}m.csv").exists():
            continue
        (parts := folder / f"{size}m").mkdir(exist_ok=True)
        with pyarrow.csv.CSVWriter(unfinished := csv.with_suffix(".part"), part(0, 1).schema) as writer:
            for number in range(size):
                pyarrow.parquet.write_table(rows := part(number), parts / f"part-{number}.parquet", 250_000)
                writer.write_table(rows)
        unfinished.rename(csv)


if __name__ == "__main__":
    write_files(Path(sys.argv[1]), list(map(int, sys.argv[2:])))
