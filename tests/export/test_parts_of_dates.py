"""Every export takes a date apart as `predict` does."""

import numpy as np
import pandas as pd
import pytest
from column_kinds import KINDS, dates
from engines import Rows, run_onnx
from loading import outcome, rows_of, written
from tables import plain_tree, write

import treecli
from treecli.data.derived.base import SourceValues
from treecli.data.derived.date_parts import DatePart
from treecli.io.cells.dates import EARLIEST, LATEST

HOURS = pd.date_range("2001-01-01", periods=6000, freq="37h")
UNITS = {"month": HOURS.month, "weekday": HOURS.day_of_week, "day": HOURS.day, "hour": HOURS.hour}


def model_of_parts(**options):
    """Each value of each part has an answer of its own, and so has a gap."""
    target = sum(np.sin(values.to_numpy() * 1.7) for values in UNITS.values())
    path = written("train.csv", {"x": [*HOURS.astype(str), *[""] * 30], "y": [*target, *[9] * 30]})
    return plain_tree(path, features="x", date_parts=True, **options)


@pytest.mark.parametrize("name", ["dates", "timestamps", "T and fractions", "zulu", "random"])
def test_parts_are_the_same_however_the_dates_were_loaded(name, loaders, caplog):
    moments = pd.to_datetime(np.random.default_rng(0).integers(-4e9, 6e9, 150), unit="s")
    kind = KINDS.get(name) or dates("|".join([*moments.astype(str), "2000-02-29 23:59:59", "2100-03-01 00:00:00", ""]))
    (socket, loaders), model = (
        loaders,
        model_of_parts(n_trees=3, max_leaf_nodes=200, max_features=1, min_samples_leaf=1),
    )
    assert min(model.importance().values()) > 0
    rows = rows_of(written("data.csv", {"x": kind.values}), {"x": kind}, socket)
    for loader in [loader for loader in loaders if not loader.startswith("*")]:
        assert outcome(model, rows, loader, {"x": kind.double}, caplog) == (0, 0, ""), loader


@pytest.mark.parametrize("zones", [["+09:00"], ["-03:30"], ["+09:00", "-05:00"]], ids=str)
def test_local_parts_are_exported_unless_the_zones_are_lost(zones, loaders, caplog):
    """A timestamp keeps no zone. With one in training that does no harm, and with several it is said."""
    (socket, loaders), cells = loaders, [f"{one}{zones[at % len(zones)]}" for at, one in enumerate(HOURS[:200])]
    path = written("data.csv", {"x": cells, "y": (HOURS.hour + 30.5 * HOURS.day_of_week)[:200]})
    model, kind = plain_tree(path, features="x", date_parts=True), dates("", "timestamptz")
    for loader in [loader for loader in loaders if not loader.startswith("*")]:
        if len(zones) > 1 and loader == "onnx":
            with pytest.raises(treecli.TreecliError, match=r"'x'.*`date_parts=False`.*`dialect`"):
                model.export("onnx")
            continue
        differing, nulls, warnings = outcome(
            model, rows_of(path, {"x": kind}, socket), loader, {"x": kind.double}, caplog
        )
        is_lost = len(zones) > 1 and loader in ("duckdb", "postgresql")
        assert (differing, nulls, "Load it as text" in warnings) == (0, 200 * is_lost, len(zones) > 1), loader


@pytest.mark.parametrize("unit", UNITS)
def test_onnx_knows_the_calendar_from_the_year_1_to_9999(unit):
    model = plain_tree(pd.DataFrame({"x": HOURS, "y": UNITS[unit]}), date_parts=True, task="regression")
    days = np.arange(-146_097, 1) * 86_400e6  # a whole cycle of leap years
    moments = np.r_[np.random.default_rng(0).uniform(EARLIEST, LATEST, 5000).round(), EARLIEST, LATEST, -1, days]
    (found,) = run_onnx(model.export("onnx"), {"x": moments})
    assert (found == DatePart(0, unit).values(SourceValues(moments)) + (unit == "month")).all()


def test_a_cell_that_is_no_date_gives_null_though_only_a_part_is_asked_about(loaders):
    model = plain_tree(pd.DataFrame({"x": HOURS, "y": HOURS.day_of_week * 1.5}), date_parts=True)
    rows = Rows(written("data.csv", {"x": ["2024-06-08", "soon", "2024-02-30"]}), socket=loaders[0])
    ways = {"postgresql_as_text": "postgresql"} if loaders[0] else {"sqlite_import": "sqlite", "duckdb": "duckdb"}
    for loader, dialect in ways.items():
        assert getattr(rows, loader)(model.export("sql", keep="k", dialect=dialect)) == [(7.5,), (None,), (None,)]


def test_portable_sql_names_the_flag_only_if_a_part_is_asked_about(cli):
    model_of_parts(max_depth=3).save("model.joblib")
    assert "Give --dialect" in cli("export model.joblib --format sql", code=1).err
    cli("fit -t y --date-parts", write("d,y / 2024-01-01,a / 2024-02-02,b"))
    assert "SELECT" in cli("export model.joblib --format sql").out
