"""On a narrow terminal nothing overflows, and nothing is lost."""

import re
from itertools import pairwise

import pytest
from rich.cells import cell_len
from tables import mixed_table

COMMANDS = [
    "fit data.csv -t y --max-depth 4",
    "show --details",
    "show --rules",
    "show --segments",
    "show --competitors --data data.csv",
    "importance",
    "evaluate model.joblib data.csv",
    "evaluate model.joblib data.csv --thresholds --cost-ratio 3",
    "explain model.joblib data.csv --row 1",
    "effect model.joblib data.csv --column colour",
]


@pytest.fixture(autouse=True)
def long_names(in_empty_folder, cli):
    frame = mixed_table(0, classes=2).rename(columns={"size": "長い名前" * 7, "count": "a_name_with_no_blank_" * 4})
    frame.assign(colour=frame.colour + " of a very particular shade, that takes a while to say").to_csv(
        "data.csv", index=False
    )
    cli(COMMANDS[0])


@pytest.mark.parametrize("command", COMMANDS)
def test_every_line_fits_and_keeps_its_text(cli, monkeypatch, command):
    def letters(text):
        return sorted(re.sub(r"[\s│]", "", text))

    whole = cli(command).out
    for width in (80, 120):
        monkeypatch.setenv("COLUMNS", str(width))
        fitted = cli(command).out
        assert max(map(cell_len, fitted.splitlines())) <= width
        assert letters(fitted) == letters(whole)


def test_a_wrapped_line_keeps_the_branches_unbroken(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    lines = cli("show").out.split("\n\n")[0].splitlines()
    assert len(lines) > 40
    for above, below in pairwise(lines):
        assert all(below[at] in "│├└" for at, mark in enumerate(above) if mark in "│├")


def test_rules_take_a_line_for_each_condition_only_when_they_must(cli, monkeypatch):
    assert all(" then " in line for line in cli("show --rules").out.split("\n\n")[0].splitlines())
    monkeypatch.setenv("COLUMNS", "80")
    rules = cli("show --rules").out.split("\n\n")[:-1]
    assert rules
    assert all(re.fullmatch(r"if   .*(\n(and  |     ).*)*\nthen c\d  \(.*\)", rule) for rule in rules)
