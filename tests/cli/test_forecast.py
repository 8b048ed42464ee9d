"""What `treecli forecast` prints and writes."""

import io
import stat
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import treecli

COMMAND = "forecast t.csv -t y --time d --series shop"
SHOPS = "=cmd()", "<b>x</b>", "NA", "007", ""


@pytest.fixture(autouse=True)
def shops():
    rows = [
        f"{shop},2023-{month:02}-01,{10 * (at + 1) + month}" for at, shop in enumerate(SHOPS) for month in range(1, 10)
    ]
    Path("t.csv").write_text("\n".join(["shop,d,y", *rows, ""]))


def test_rows_go_to_stdout_in_order_and_the_summary_to_stderr(cli):
    printed = cli(COMMAND, "--horizon", 2)
    table = pd.read_csv(io.StringIO(printed.out), dtype={"shop": str}, keep_default_na=False)
    assert list(table) == ["shop", "d", "prediction"]
    assert table["shop"][::2].tolist() == ["", "007", "<b>x</b>", "'=cmd()", "NA"]
    assert table["d"].tolist() == ["2023-10-01", "2023-11-01"] * 5
    assert table["prediction"][:2].tolist() == pytest.approx([60, 61], abs=0.1)
    assert all(words in printed.err for words in ("Step        month", "Seasons", "by repeating the last value"))
    assert cli(COMMAND, "--horizon", 2, "-q").err == ""


def test_json_and_python_give_the_csvs_rows(cli):
    flags = "--horizon", 2, "--interval", 0.8
    printed, found = (
        cli(COMMAND, *flags, "--json").json,
        treecli.forecast("t.csv", "y", time="d", series="shop", horizon=2, interval=0.8),
    )
    assert printed == found.summary() and {"step", "seasons", "horizon", "drivers", "backtest"} < set(printed)
    assert [",".join(map(str, row.values())) for row in printed["rows"]] == cli(COMMAND, *flags, "--raw").rows
    assert found.frame["upper"].tolist() == [row["upper"] for row in printed["rows"]]
    assert cli(COMMAND, "--horizon", 2, "--json").json["backtest"]["coverage"] is None


def test_a_frame_keeps_its_types_and_may_have_its_times_as_the_index():
    table = pd.DataFrame({0: [3] * 5 + [12] * 5, "d": list(pd.date_range("2024-01-01", periods=5)) * 2, 1: 2.5})
    frame = treecli.forecast(table.set_index("d"), 1, time="d", series=0, horizon=1).frame
    assert frame.to_numpy().tolist() == [[shop, pd.Timestamp("2024-01-06"), 2.5] for shop in (3, 12)]


@pytest.mark.parametrize(
    ("name", "read"),
    [("o.csv", pd.read_csv), ("o.xlsx", partial(pd.read_excel, engine="openpyxl")), ("o.parquet", pd.read_parquet)],
)
def test_output_files(cli, name, read):
    printed = cli(COMMAND, "--horizon", 1, "-o", name)
    assert printed.out == "" and f"Wrote {name}." in printed.err
    assert read(name)["prediction"].tolist() == pytest.approx([60, 50, 30, 20, 40], abs=0.1)


def test_blank_rows_say_what_to_forecast(cli):
    with open("t.csv", "a") as file:
        file.write("007,2023-11-01,\nNA,2023-10-01,\nnew,2023-10-01,\n")
    printed = cli(COMMAND)
    assert [row.rsplit(",", 1)[0] for row in printed.rows] == ["007,2023-11-01", "NA,2023-10-01"]
    assert "no forecast for 'new'" in printed.err and "3 series had no rows" in printed.err


def test_charts_hold_names_as_text_and_are_as_private_as_the_table(cli):
    Path("t.csv").chmod(0o600)
    for name in ("c.svg", "c.html"):
        cli(COMMAND, "--horizon", 3, "--chart", name)
        assert "&lt;b&gt;x&lt;/b&gt;" in Path(name).read_text() and "<b>x" not in Path(name).read_text()
        assert stat.S_IMODE(Path(name).stat().st_mode) == 0o600
    picture = ElementTree.parse("c.svg")
    names = [one.text for one in picture.iterfind(".//{*}text[@font-size='15']")]
    assert names == ["(blank)", "007", "NA", "<b>x</b>", "=cmd()"] and len(picture.findall(".//{*}polygon")) == 5
    assert (
        "From Oct 2023 to Dec 2023 the forecast averages 61, which is 5.2% more than 3 months"
        in Path("c.html").read_text()
    )
    treecli.forecast("t.csv", "y", time="d", series="shop", horizon=3, chart="python.svg")
    assert Path("python.svg").read_text() == Path("c.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("", 2, "Give --horizon"),
        ("--horizon 0", 2, "--horizon takes a whole number"),
        ("--every month", 2, "give --horizon"),
        ("--horizon 1 --every fortnight", 2, "--every takes hour or day"),
        ("--horizon 1 --interval 80", 2, "--interval takes a level"),
        ("--horizon 1 --chart c.png", 2, ".svg or .html"),
        ("--horizon 1 -o t.csv", 2, "is an input"),
        ("--horizon 1 --series y", 2, "can be only one of"),
        ("--horizon 1 --series shap", 1, "Did you mean 'shop'?"),
        ("--horizon 1 --season 12", 1, "longer than the history"),
    ],
)
def test_mistakes_are_named(cli, flags, code, message):
    assert message in cli(f"{COMMAND} {flags}", code=code).err


@pytest.mark.parametrize(
    ("last", "message"), [(["lots"], "'lots' is not a number"), (["inf"], "line 12"), ([-999] * 3, "--na -999")]
)
def test_a_target_that_is_no_amount_is_refused(cli, last, message):
    pd.DataFrame({"y": [*range(10), *last]}).rename_axis("d").to_csv("t.csv")
    assert message in cli("forecast t.csv -t y --time d --horizon 1", code=1).err


def test_predict_points_to_forecast_for_later_dates(cli):
    cli("fit t.csv -t y --features d --no-prune")
    Path("new.csv").write_text("d\n2024-05-01\n")
    assert "forecast" in cli("predict model.joblib new.csv").err
