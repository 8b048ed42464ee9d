import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pytest
from tables import PENGUINS, nodes_of, plain_tree, read_for_training, saved_bytes

import treecli

pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")


def parquet(options=None, **columns):
    pq.write_table(pa.table(columns), "data.parquet", **options or {})
    return "data.parquet"


def test_a_parquet_copy_gives_the_csvs_model_file():
    pd.read_csv(PENGUINS).to_parquet("data.parquet")
    assert saved_bytes(treecli.fit("data.parquet", "year")) == saved_bytes(treecli.fit(PENGUINS, "year"))


@pytest.mark.parametrize(
    ("values", "type", "question"),
    [
        ([0.1, 0.2], pa.float32(), 0.15),
        ([Decimal("0.10"), Decimal("0.20")], pa.decimal128(9, 2), 0.15),
        ([Decimal(1), Decimal(3)], pa.decimal256(50, 0), 2),
        (["1", "3"], pa.dictionary(pa.int8(), pa.string()), 2),
        (["red", "teal"], pa.dictionary(pa.int8(), pa.string()), ["red"]),
        ([b"red", b"teal"], pa.binary(), ["red"]),
        ([b"\xfe", b"\xff"], pa.binary(), ["fe"]),
        ([UUID(int=1).bytes, UUID(int=2).bytes], pa.uuid(), [str(UUID(int=1))]),
        ([False, True], pa.bool_(), ["False"]),
        ([date(2024, 1, 1), date(2024, 1, 3)], pa.date32(), "2024-01-02"),
        (
            [datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (1, 3)],
            pa.timestamp("ns", "Asia/Tokyo"),
            "2024-01-01T02:00:00",
        ),
        ([time(9), time(11)], pa.time32("ms"), "10:00"),
    ],
    ids=str,
)
def test_every_type_is_read_with_its_gaps(values, type, question):
    model = plain_tree(parquet(x=pa.array([*values, None], type), y=["a", "b", "c"]))
    assert question in [node.get("threshold", node.get("categories")) for node in nodes_of(model)]
    assert model.predict("data.parquet").tolist() == ["a", "b", "c"]


def test_sparks_timestamps_reach_the_year_9999():
    path = parquet(
        {"use_deprecated_int96_timestamps": True}, x=[datetime(9999, 1, 1), datetime(9999, 1, 3)], y=["a", "b"]
    )
    assert nodes_of(plain_tree(path))[0]["threshold"] == "9999-01-02"


def test_nested_columns_are_left_out_with_a_note_and_can_be_kept(cli):
    parquet(id=[2**60 + 1, None], x=[1, 2], tags=[["p", "q"], []], at=[{"lat": 1.5}, None], y=["a", "b"])
    assert "'tags', 'at', each because it is nested" in cli("fit data.parquet -t y --ignore id").err
    assert cli("predict model.joblib data.parquet --keep-all").rows == [
        f'{2**60 + 1},1,"[""p"", ""q""]","{{""lat"": 1.5}}",a,a',
        ",2,[],,b,b",
    ]


def test_predict_streams_and_counts_rows_across_batches(cli, monkeypatch):
    monkeypatch.setattr("treecli.io.frames.reader.CELLS_AT_A_TIME", 1)
    plain_tree(parquet(x=[1, 2], y=["a", "b"])).save("model.joblib")
    outcome = cli("predict model.joblib", parquet(x=["1"] * 2500 + ["soon"]), code=1)
    assert (outcome.rows, "row 2501, column 'x'" in outcome.err) == (["a"] * 2048, True)


def test_dotted_names_are_read_and_a_model_of_no_question_counts_the_rows():
    path = parquet(**{"a": [{"b": 1}, {"b": 1}], "a.b": [1, 2], "y": ["p", "q"]})
    assert plain_tree(path).predict(path).tolist() == ["p", "q"]
    assert plain_tree(path, min_samples_leaf=2).predict(path).tolist() == ["p", "p"]


def test_digits_are_dates_by_the_date_format():
    model = plain_tree(parquet(x=[20240101, 20240103], y=["a", "b"]), date_format="%Y%m%d")
    assert (nodes_of(model)[0]["threshold"], model.predict("data.parquet").tolist()) == ("2024-01-02", ["a", "b"])


def test_a_missing_extra_names_its_install_command(monkeypatch):
    path = parquet(x=[1], y=["a"])
    monkeypatch.delitem(sys.modules, "treecli.io.parquet.reader", raising=False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(treecli.TreecliError, match=r'Parquet.*pip install "pyarrow"'):
        plain_tree(path)


def from_duckdb(values):
    rows = ", ".join(f"({value}, '{label}')" for value, label in zip(values, "abc", strict=False))
    pytest.importorskip("duckdb").execute(f"COPY (FROM (VALUES {rows}) AS t(x, y)) TO 'data.parquet'")
    return "data.parquet"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["INTERVAL '1.5 seconds'", "INTERVAL '1 month 2 days'", "NULL"], [1.5, 32 * 86400, None]),
        (["DATE '-infinity'", "DATE 'infinity'", "NULL"], ["0001-01-01", "9999-12-31", None]),
        (["TIMESTAMP '-infinity'", "TIMESTAMPTZ 'infinity'"], ["0001-01-01", "9999-12-31T23:59:59.999999"]),
    ],
    ids=str,
)
def test_a_databases_intervals_and_infinite_dates_are_read(values, expected):
    assert read_for_training(path := from_duckdb(values))[0] == {"x": expected}
    assert plain_tree(path, date_parts=True).predict(path).tolist() == list("abc"[: len(values)])


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "Mars/Olympus"])
def test_the_last_date_is_read_in_any_zone_and_an_unknown_zone_is_utc(zone, cli):
    counts = pa.array([0, 253402300799 * 10**6, (253402300799 + 5 * 3600) * 10**6])
    parquet(x=counts.cast(pa.timestamp("us", zone)), y=["a", "b", "b"])
    assert ("is unknown" in cli("fit data.parquet -t y").err) == zone.startswith("Mars")
    rows = cli("predict model.joblib data.parquet --keep x").rows
    assert [(row[:3], row[-1]) for row in rows] == [
        ("197", "a"),
        ("999", "b"),
        ("999", "b"),
    ]


def test_pandas_periods_are_dates_and_its_bins_are_categories(program):
    periods, bins = (
        pd.PeriodIndex(["2024Q1", None, "2024Q3"], freq="Q"),
        pd.IntervalIndex.from_tuples([(0, 1), (1, 5), None]),
    )
    frame = pd.DataFrame({"x": periods, "bin": bins, "y": list("abc")})
    frame.to_parquet("data.parquet")
    expected = {"x": ["2024-01-01", None, "2024-07-01"], "bin": ["(0.0, 1.0]", "(1.0, 5.0]", None]}
    assert read_for_training("data.parquet")[0] == read_for_training(frame)[0] == expected
    plain_tree(frame, features="x").save("model.joblib")
    out, _ = program(
        "predict", "model.joblib", "data.parquet", "--keep", "bin"
    ).communicate()  # with no types registered
    assert out.decode().splitlines()[1:] == ['"(0.0, 1.0]",a', '"(1.0, 5.0]",b', ",c"]
