import copy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from tables import PENGUINS, plain_tree, write

import treecli


def test_the_frame_is_not_changed_and_no_rows_give_no_predictions():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)))
    original, model = frame.copy(), treecli.fit(frame, 2, n_trees=3)
    model.importance(frame)
    assert frame.equals(original)
    assert model.predict(frame[:0]).shape == (0,)


def test_a_column_that_differs_only_in_case_from_another_is_no_stand_in():
    model = plain_tree(pd.DataFrame({"a": [1, 2], "A": [0, 0], "y": ["p", "q"]}))
    with pytest.raises(treecli.TreecliError, match="no column 'a'"):
        model.predict(pd.DataFrame({"A": [1]}))


def test_mistakes_raise_errors_that_say_what_to_do():
    with pytest.raises(treecli.UsageError, match="Did you mean 'max_depth'"):
        treecli.fit(PENGUINS, "species", max_dept=2)
    with pytest.raises(treecli.UsageError, match="DataFrame or the path"):
        treecli.fit([[1, 2]], "y")
    with pytest.raises(treecli.UsageError, match="needs classes"):
        treecli.fit(PENGUINS, "body_mass_g").predict_proba(PENGUINS)
    with pytest.raises(treecli.TreecliError, match="row 1, column 'x'"):
        plain_tree(pd.DataFrame({"x": [1, 2], "y": ["a", "b"]})).predict(
            pd.DataFrame({"x": pd.to_datetime(["2024-01-01"])})
        )


@pytest.mark.parametrize(
    ("options", "keyword", "flag"),
    [
        ({"max_depth": 0}, "`max_depth`", "--max-depth "),
        ({"model": "tree", "n_trees": 5}, "`n_trees` is for `model='forest'`", "--n-trees is for --model forest"),
        ({"ignore": "colour"}, "(`ignore`)", "(--ignore)"),
        ({"encoding": "utf-16"}, "with `encoding`", "with --encoding"),
    ],
    ids=str,
)
def test_an_error_names_the_keyword_in_python_and_the_flag_in_a_command(cli, options, keyword, flag):
    with pytest.raises(treecli.TreecliError) as raised:
        treecli.fit(PENGUINS, "species", **options)
    assert (keyword in str(raised.value), "--" in str(raised.value)) == (True, False)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert flag in cli("fit -t species", PENGUINS, *flags, code=1 + isinstance(raised.value, treecli.UsageError)).err


def test_a_users_own_text_is_not_respelled():
    with pytest.raises(treecli.TreecliError, match="no column '--max-depth'"):
        treecli.fit(PENGUINS, "--max-depth")


def test_the_listing_and_the_page_are_the_commands_own(cli):
    model = treecli.fit(PENGUINS, "species", n_trees=2)
    model.save("model.joblib")
    assert (str(model) + "\n", model.export("html")) == (cli("show").out, cli("export model.joblib --format html").out)
    with pytest.raises(treecli.UsageError, match="`table` is not for html"):
        model.export("html", table="birds")


def test_using_treecli_changes_no_setting_of_the_process():
    write(f'note,x,y / "{"long " * 40_000}",1,a / short,2,b')
    code = """
import csv, gc, logging, os, sys, warnings
import joblib, numpy, pandas

def settings():
    limits = csv.field_size_limit(), gc.get_threshold(), sys.getrecursionlimit(), logging.root.manager.disable
    return *limits, list(warnings.filters), dict(os.environ), numpy.geterr()

csv.field_size_limit(99)
before = settings()
import treecli
assert treecli.fit("data.csv", "y", n_trees=2).predict_proba("data.csv").shape == (2, 2)
assert settings() == before
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""


def test_a_result_is_the_callers_own_to_change():
    model = treecli.fit(PENGUINS, "species", ignore="year")
    before, changed = copy.deepcopy(model.summary()), model.summary()
    for part in (changed["scores"]["cv"]["confusion"][0], changed["scores"]["cv"]["classes"], *changed.values()):
        if isinstance(part, list | dict):
            part.clear()
    model.classes.clear()
    assert (model.summary(), len(model.classes)) == (before, 3)


@pytest.mark.parametrize(
    "options",
    [
        {"prune": "no"},
        {"no_header": "no"},
        {"case_sensitive": "no"},
        {"sep": 5},
        {"skip_rows": "1"},
        {"encoding": None},
        {"date_format": 1},
        {"sheet": 0},
        {"scheduler": 8786},
        {"max_features": [1]},
    ],
    ids=str,
)
def test_an_option_of_the_wrong_type_is_named(options):
    with pytest.raises(treecli.UsageError, match=f"`{next(iter(options))}` takes"):
        treecli.fit(PENGUINS, "species", **options)


def test_an_argument_of_the_wrong_type_is_named():
    model = treecli.fit(PENGUINS, "sex", prune=np.False_, max_depth=np.int64(2))
    calls = {
        "threshold": lambda: model.predict(PENGUINS, threshold="0.5"),
        "row": lambda: model.explain(PENGUINS, "1"),
        "repeats": lambda: model.importance(PENGUINS, repeats=2.5),
        "format": lambda: model.export(None),
        "keep": lambda: model.export("sql", keep=[1]),
        "depth": lambda: model.export("svg", depth="2"),
        "proba": lambda: model.export("sql", proba="no"),
        "path": lambda: model.save(None),
    }
    for name, call in calls.items():
        with pytest.raises(treecli.UsageError, match=f"`{name}` takes"):
            call()
