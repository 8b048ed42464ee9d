"""Real databases and runtimes, and each way in which users load a CSV file into them."""

import csv
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import psycopg
import pytest

# A day ahead of UTC for half of each day, with no ISO dates and too few digits.
ODD_SESSION = "SET TIME ZONE 'Pacific/Chatham'; SET DateStyle = 'SQL, DMY'; SET extra_float_digits = 0"
_POSTGRESQL_TYPES = {"i": "bigint", "f": "double precision", "b": "boolean", "M": "timestamp"}


def program_named(name):
    """Debian keeps PostgreSQL's server off the path."""
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


@contextmanager
def postgresql_server():
    """The folder of its private socket. It listens on no port."""
    initdb, pg_ctl = program_named("initdb"), program_named("pg_ctl")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    env = os.environ | {"LD_PRELOAD": ""}  # it deadlocks under the sanitizer that `make test-checked` preloads
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*words):
            command = [*words, "-D", "data"]
            subprocess.run(command, cwd=folder, user=user, env=env, check=True, stdout=subprocess.DEVNULL)

        run(initdb, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        run(pg_ctl, "start", "--wait", "--log=log", f"--options=-k {folder} -h '' -F")
        try:
            yield folder
        finally:
            run(pg_ctl, "stop", "--mode=immediate")


def quote(name):
    return '"' + name.replace('"', '""') + '"'


def module_of(source):
    module = {}
    exec(source, module)
    return module


def run_python(source, records):
    """A prediction and any probabilities for each row."""
    module = module_of(source)
    shares = module.get("predict_proba", lambda row: {})
    return [(module["predict"](row), *shares(row).values()) for row in records]


def run_sql(engine, query, frame, socket=None):
    """On a table `data` of the frame's own types."""
    if engine == "sqlite":
        with closing(sqlite3.connect(":memory:")) as database:
            frame.to_sql("data", database, index=False)
            return database.execute(query).fetchall()
    if engine == "duckdb":
        with duckdb.connect() as database:
            database.register("data", frame)
            return database.execute(query).fetchall()
    types = {name: _POSTGRESQL_TYPES.get(frame[name].dtype.kind, "text") for name in frame}
    return _postgresql(socket, types, frame.astype(object).where(frame.notna(), None).to_numpy().tolist(), query)


def _postgresql(socket, types, rows, query, session=ODD_SESSION):
    columns = ", ".join(f"{quote(name)} {kind}" for name, kind in types.items())
    with psycopg.connect(host=socket, user="postgres") as database:
        database.execute(f"SET TIME ZONE 'UTC'; CREATE TEMPORARY TABLE data ({columns})")
        with database.cursor().copy("COPY data FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        database.execute(f"SET jit = off; {session}")
        return database.execute(query, binary=True).fetchall()


def run_onnx(exported, columns):
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported)
    return session.run(None, {given.name: columns[given.name] for given in session.get_inputs()})


@dataclass
class Rows:
    """A CSV file whose column `k` counts its rows. Each loader gives a prediction and any probabilities for each."""

    path: str
    types: dict = field(default_factory=dict)  # PostgreSQL's; text by default
    separator: str = ","
    socket: str | None = None

    def records(self):
        with open(self.path, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file, delimiter=self.separator))

    def frame(self):
        return pd.read_csv(self.path, sep=self.separator)

    def duckdb(self, query):
        with duckdb.connect(config={"threads": 1}) as database:
            database.execute("SET TimeZone = 'Asia/Kolkata'")
            database.execute("CREATE TABLE data AS FROM read_csv(?, sep = ?)", [str(self.path), self.separator])
            return _in_order(database.execute(query).fetchall())

    def sqlite_import(self, query):
        return _in_order(run_sql("sqlite", query, pd.DataFrame(self.records())))

    def pandas_to_sql(self, query):
        return _in_order(run_sql("sqlite", query, self.frame()))

    def postgresql(self, query, types=None, session=ODD_SESSION):
        records, types = self.records(), self.types if types is None else types
        rows = [
            [None if name in types and cell in ("", "NA") else cell for name, cell in row.items()] for row in records
        ]
        return _in_order(_postgresql(self.socket, dict.fromkeys(records[0], "text") | types, rows, query, session))

    def postgresql_as_text(self, query):
        return self.postgresql(query, {}, "RESET DateStyle")

    def dict_reader(self, source):
        return run_python(source, self.records())

    def pandas_records(self, source):
        return run_python(source, self.frame().to_dict("records"))

    def onnx(self, exported, to_double):
        """`to_double` has what turns a cell into a number, for each column that is no category."""
        records = self.records()
        columns = {name: np.array([to_double.get(name, str)(row[name]) for row in records]) for name in records[0]}
        prediction, *proba = run_onnx(exported, columns)
        return list(zip(prediction.tolist(), *(proba[0].T if proba else ()), strict=True))


SQL_LOADERS = {
    "duckdb": "duckdb",
    "sqlite_import": "sqlite",
    "pandas_to_sql": "sqlite",
    "postgresql": "postgresql",
    "postgresql_as_text": "postgresql",
}


def _in_order(rows):
    return [row[1:] for row in sorted(rows, key=lambda row: int(row[0]))]
