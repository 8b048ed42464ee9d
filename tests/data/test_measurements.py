"""A column of many measurements or dates is read as such or refused. Codes stay categories."""

import csv
from datetime import datetime, timedelta

import pandas as pd
import pytest
from tables import kinds, lines, plain_tree, read_for_training, saved_bytes, write

import treecli


def moment(at):
    return datetime(2021, 1, 1) + timedelta(days=31 * at, seconds=977 * at)


def table(cell, name="x", count=60):
    """Each cell comes twice, so that codes are not left out as unique."""
    with open("data.csv", "w", newline="", encoding="utf-8") as file:
        rows = ([cell(at), at % 3, at + 0.5] for at in [*range(1, count + 1)] * 2)
        csv.writer(file).writerows([[name, "z", "y"], *rows])
    return "data.csv"


def assert_read(cell, expected, name="x"):
    """In training, and again by the saved model, in which each value has a leaf of its own."""
    path = table(cell, name)
    assert read_for_training(path)[0][name] == [*map(expected, range(1, 61))] * 2
    plain_tree(path, features=name).save("model.joblib")
    answers = treecli.load("model.joblib").predict(path)[:60]
    assert all(answer == at + 0.5 for at, answer in enumerate(answers, 1) if expected(at) is not None)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (lambda at: f"{at} kg", lambda at: at),
        (lambda at: f"{at}.5" + ["kg", " Kg", "\xa0kgs", ""][at % 4], lambda at: at + 0.5),
        (lambda at: f"{at}" + " kg" * (at % 9 == 0), lambda at: at),
        (lambda at: f"{at - 20}°C", lambda at: at - 20),
        (lambda at: f"{at * 100:,} m2", lambda at: at * 100),
        (lambda at: f"${at}/hr", lambda at: at),
        (lambda at: f"USD {at * 100:,}.50", lambda at: at * 100 + 0.5),
        (lambda at: f"{at / 10} m", lambda at: at / 10),
        (lambda at: str(at) + {1: "st", 2: "nd", 3: "rd"}.get(at % 10, "th"), lambda at: at),
        (
            lambda at: [f"${at}", f"${at}K", f"${at}.1M", f"${at} bn"][at % 4],
            lambda at: [at, at * 1e3, at * 1e6 + 1e5, at * 1e9][at % 4],
        ),
        (lambda at: f"{at}k", lambda at: at * 1000),
        (lambda at: f"{'-' * (at % 2)}{at}:30:00", lambda at: (-1) ** at * (3600 * at + 1800)),
        (lambda at: str(pd.Timedelta(hours=7 * at - 50)), lambda at: 3600 * (7 * at - 50)),
        (lambda at: at if at % 3 else ["unknown", "Unknown"][at % 2], lambda at: at if at % 3 else None),
        (lambda at: f"{at} kg" if at % 3 else ":", lambda at: at if at % 3 else None),
        (lambda at: at if at % 9 else ["#DIV/0!", "#VALUE!"][at % 2], lambda at: at if at % 9 else None),
    ],
)
def test_measurements_are_numbers(cell, expected):
    assert_read(cell, expected)


def test_a_unit_goes_with_a_decimal_comma_a_target_and_a_later_file():
    path = write(lines("x;y", [f"{at},5 kg;{at} EUR" for at in range(40)]))
    model = plain_tree(path)
    assert model.predict(write("k;x / 1;3,5kg / 2;7,5", "new.csv")).tolist() == [3, 7]
    with pytest.raises(treecli.TreecliError, match=r"'7,5 lb' is not a number.*the unit 'kg'"):
        model.predict(write("k;x / 1;7,5 lb", "new.csv"))


def start(at, pattern):
    return datetime.strptime(f"{moment(at):{pattern}}", pattern).isoformat().removesuffix("T00:00:00")


def quarter(at):
    return f"{2000 + at // 4}-{at % 4 * 3 + 1:02}-01"


def monday(at):
    return f"{moment(at) - timedelta(moment(at).weekday()):%Y-%m-%d}"


@pytest.mark.parametrize("pattern", ["%Y%m%d", "%Y%m%d.0", "%Y%m%d%H%M%S", "%Y %b", "%Y-%B", "%m/%Y", "%YM%m", "%c"])
def test_dates_in_a_rarer_pattern_are_dates(pattern):
    assert_read(lambda at: f"{moment(at):{pattern}}", lambda at: start(at, pattern))


@pytest.mark.parametrize(
    ("cell", "expected", "name"),
    [
        (lambda at: f"{2000 + at // 4}-Q{at % 4 + 1}", quarter, "x"),
        (lambda at: f"q{at % 4 + 1} {2000 + at // 4}", quarter, "x"),
        (lambda at: f"{moment(at):%G-W%V}", monday, "x"),
        (lambda at: f"{moment(at):%Y%m%d}" if at % 3 else "never", lambda at: start(at, "%x") if at % 3 else None, "x"),
        (lambda at: 1609459200 + at * (31 * 86400 + 977), lambda at: moment(at).isoformat(), "created_at"),
        (lambda at: (1609459200 + at * (31 * 86400 + 977)) * 1000, lambda at: moment(at).isoformat(), "eventTime"),
        (lambda at: (1609459200 + at * (31 * 86400 + 977)) * 10**9, lambda at: moment(at).isoformat(), "ts"),
    ],
)
def test_periods_and_counts_since_1970_are_dates(cell, expected, name):
    assert_read(cell, expected, name)


@pytest.mark.parametrize("fraction", [",0", ",00", ".00"])
@pytest.mark.parametrize("digits", [lambda at: f"{moment(at):%Y%m%d}", lambda at: 1609459200 + at * 2_700_000])
def test_digits_saved_as_decimals_are_the_same_dates(digits, fraction):
    plain, saved = (
        write(lines("date;y", [f"{digits(at)}{end};{at}" for at in range(60)]), name)
        for name, end in (("plain.csv", ""), ("saved.csv", fraction))
    )
    model = plain_tree(saved)
    assert kinds(model)["date"] == "date"
    assert model.predict(saved).tolist() == model.predict(plain).tolist() == [*range(60)]


@pytest.mark.parametrize(
    ("cell", "name", "options", "kind"),
    [
        (lambda at: 1700000000 + 86400 * at, "revenue", {}, "numeric"),
        (lambda at: 1700000000 + 86400 * at, "elapsed time", {}, "numeric"),
        (lambda at: 1700000000 + 86400 * (at % 9), "x", {"time": "x"}, "date"),
        (lambda at: 1700000000 + 86400 * at, "date", {"numeric": "date", "time": "date"}, "numeric"),
        (lambda at: f"{moment(at):%Y%m%d}", "x", {"numeric": "x"}, "numeric"),
        (lambda at: f"{int(f'{moment(at):%Y%m%d}'):,}", "x", {}, "numeric"),
        (lambda at: 20230101 + at, "x", {}, "numeric"),
        (lambda at: 20230101 + at % 30, "x", {}, "numeric"),
        (lambda at: f"2024-Q{at % 4 + 1}", "x", {}, "categorical"),
        (lambda at: f"2024-Q{at % 4 + 1}", "x", {"time": "x"}, "date"),
        (lambda at: f"{at % 32} kg", "x", {}, "categorical"),
        (lambda at: f"{at % 32} kg", "x", {"numeric": "x"}, "numeric"),
        (lambda at: at % 32 if at > 20 else "unknown", "x", {}, "categorical"),
        (lambda at: at if at > 20 else "guest", "customer_id", {}, "categorical"),
        (lambda at: 10**8 * at, "time", {}, "numeric"),
        (lambda at: f"2024-{at:02}", "invoice no", {}, "categorical"),
        (lambda at: 2**60 + at, "x", {}, "categorical"),
        (lambda at: 2**63 - 1 if at == 5 else at, "x", {}, "numeric"),
        (lambda at: f"{at}e20", "x", {}, "numeric"),
        (lambda at: ["", "", "", "PC ", "A/5 "][at % 5] + f"{17000 + 31 * at}", "x", {}, "categorical"),
        (lambda at: "C" * (at % 15 == 0) + f"{536000 + at}", "x", {}, "categorical"),
        (lambda at: f"{at}" + ["", "", "", "a", "b"][at % 5], "x", {}, "categorical"),
        (lambda at: f"{at // 6 + 1}{'ABCDEF'[at % 6]}", "x", {}, "categorical"),
        (lambda at: f"{at} {['Oak', 'Elm', 'Ash', 'Mill', 'Park', 'Lake'][at % 6]} St", "x", {}, "categorical"),
        (lambda at: f"{at:05}" if at % 9 else "none given", "x", {}, "categorical"),
        (lambda at: f"555-{1000 + at}", "x", {}, "categorical"),
        (lambda at: f"1.{at // 10}.{at % 10}", "x", {}, "categorical"),
    ],
)
def test_a_columns_name_its_few_values_or_an_option_may_decide_its_kind(cell, name, options, kind):
    assert kinds(plain_tree(table(cell, name), **options))[name] == kind


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (lambda at: at if at % 3 else "<1.0", "<1.0"),
        (lambda at: f"<{at}" if at % 5 else at, "<1"),
        (lambda at: f"{at}.5" + " p" * (at % 7 == 0), "7.5 p"),
        (lambda at: f"{at}00" + "e" * (at % 3 > 0), "100e"),
        (lambda at: f"{at}" + "*" * (at % 4 == 0), r"4\*"),
        (lambda at: "ca. " * (at % 4 == 0) + f"{at}", "ca. 4"),
        (lambda at: f"{at} {'g' if at % 7 == 0 else 'kg'}", "7 g"),
        (lambda at: f"{at} {'mW' if at % 7 == 0 else 'MW'}", "7 mW"),
        (lambda at: f"{at // 10}h {at}m", "0h 1m"),
        (lambda at: at if at % 4 else ["unknown", "refused"][at % 8 > 0], "refused"),
        (lambda at: f"{at % 28 + 1} {['Jan', 'Feb', 'Mär'][at % 3]} {2000 + at}", "3 Mär 2002"),
        (lambda at: f"{at % 28 + 1} de {['enero', 'marzo'][at % 2]} de {2000 + at}", "2 de marzo de 2001"),
        (lambda at: f"{moment(at)} EST", "2021-02-01 00:16:17 EST"),
        (lambda at: f"{moment(at):%b-%y}", "Feb-21"),
        (lambda at: f"{moment(at):%d%m%Y}", "01022021"),
    ],
)
def test_what_has_an_order_but_cannot_be_read_is_refused_with_a_cell_and_a_way_out(cell, shown):
    with pytest.raises(treecli.TreecliError, match=f"column 'x': '{shown}'.*`na`.*`categorical`"):
        plain_tree(path := table(cell))
    assert kinds(plain_tree(path, categorical="x"))["x"] == "categorical"


def test_a_word_is_missing_in_its_own_column_alone_and_never_silently_in_the_target():
    path = write(lines("x,c,y", [f"{at if at % 4 else 'unknown'},{['unknown', 'red'][at % 2]},a" for at in range(60)]))
    assert read_for_training(path)[0]["c"][:2] == ["unknown", "red"]
    with pytest.raises(treecli.TreecliError, match=r"line 2, column 'x': 'unknown'.*`na='unknown'`"):
        plain_tree(path, "x")
    assert plain_tree(path, "x", na="unknown").summary()["rows"] == 45


def test_the_word_of_a_column_that_is_never_asked_about_is_not_kept():
    path = write(lines("x,z,y", [f"{at if at % 4 else 'withheld'},{at % 3},{at % 3}" for at in range(60)]))
    model = plain_tree(path)
    assert b"withheld" not in saved_bytes(model)
    assert model.effect(path, "x") == treecli.load("saved.joblib").effect(path, "x")


@pytest.mark.parametrize(
    ("others", "options", "read"),
    [("DE FR", {}, "NA"), ("DE FR", {"na": "NA"}, None), ("SI NO", {}, None), ("M F", {}, None), ("DE red", {}, None)],
)
def test_na_is_a_category_among_codes_of_two_letters(others, options, read):
    path = write(lines("x,z,y", [f"{cell},NA,a" for cell in ["NA", *others.split()]] + ["NA,1,a"]))
    columns = read_for_training(path, **options)[0]
    assert (columns["x"][0], columns["z"][0]) == (read, None)


def test_na_among_labels_needs_the_users_word():
    path = write("x,y / 1,EU / 2,NA / 3,AS")
    with pytest.raises(treecli.TreecliError, match=r"line 3.*`not_na='NA'` or `na='NA'`"):
        plain_tree(path)
    assert (plain_tree(path, na="NA").classes, plain_tree(path, not_na="NA").classes[2]) == (["AS", "EU"], "NA")
