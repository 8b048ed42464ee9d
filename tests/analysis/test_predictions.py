"""What `predict` adds: reasons, leaves and the top of the list."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from tables import IRIS, RARE, lines, mixed_table, plain_tree, use_blocks_of, write

import treecli
from treecli.analysis import predictions, shapley


def read(printed):
    return pd.read_csv(io.StringIO(printed.out))


@pytest.mark.parametrize("options", [{"max_depth": 5}, {"n_trees": 7}, {"n_trees": 3, "voting": "hard"}], ids=str)
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_reasons_are_the_largest_of_explains_values(monkeypatch, classes, options):
    monkeypatch.setattr(shapley, "_STEPS_AT_A_TIME", 1)
    monkeypatch.setattr(shapley, "_LEAST_ROWS_AT_A_TIME", 70)
    monkeypatch.setattr(predictions, "_EXPLAINED_AT_A_TIME", 150)
    frame = mixed_table(2, 330, classes)
    model = plain_tree(frame[:200], date_parts=True, **options | ({} if classes else {"voting": None}))
    found = model.predict_frame(frame, reasons=11)
    positive = model.summary()["decision"]["positive"] if classes == 2 else None
    for at in range(0, 330, 13):
        explained = model.explain(frame, at + 1, positive=positive)
        ranked = sorted(explained["contributions"].items(), key=lambda pair: -(pair[1] if classes else abs(pair[1])))
        expected = [
            (f"{name} = {explained['values'][name] or 'missing'}", amount)
            for name, amount in ranked
            if amount > 0 or (amount and not classes)
        ]
        pairs = [(found[f"reason_{n}"][at], found[f"effect_{n}"][at]) for n in range(1, 12)]
        assert pairs[: len(expected)] == expected
        assert pd.isna(pairs[len(expected) :]).all()


def test_a_column_that_changes_nothing_is_no_reason():
    frame = pd.DataFrame({"a": [0, 0, 1, 1] * 3, "b": [0, 1, 0, 1] * 3, "c": np.repeat([0, 1, 2], 4)})
    frame["y"] = 0.1 * (frame.a ^ frame.b) + np.array([0.1, 0.7, 0.4])[frame.c]
    found = plain_tree(frame, task="regression").predict_frame(frame[frame.c == 2], reasons=3)
    assert found.reason_2.notna().all()
    assert found.reason_3.isna().all()


@pytest.mark.parametrize("count", [1, 7, 150, 1000])
@pytest.mark.parametrize(("classes", "ranked"), [(0, "prediction"), (2, "proba_c1")])
def test_top_is_a_stable_sort_of_all_rows_however_they_are_read(cli, monkeypatch, classes, ranked, count):
    mixed_table(0, classes=classes).assign(note=[f"n {at}" for at in range(300)]).to_csv("data.csv", index=False)
    cli(f"fit data.csv -t y --max-depth 3 --ignore note {'--positive c1' * bool(classes)}")
    command = (
        f"predict model.joblib data.csv --keep note --leaf --reasons 2 {'--proba' if classes else '--interval 0.8'}"
    )
    whole = read(cli(command))
    whole.insert(0, "row", range(1, 301))
    use_blocks_of(700, monkeypatch)
    expected = whole.sort_values(ranked, ascending=False, kind="stable")[:count].reset_index(drop=True)
    pd.testing.assert_frame_equal(read(cli(f"{command} --top {count}")), expected, check_dtype=False, check_exact=True)


def test_top_explains_only_the_rows_that_it_keeps(monkeypatch):
    explained, real = [], predictions.reasons_for
    monkeypatch.setattr(predictions, "reasons_for", lambda *given: explained.append(len(given[1])) or real(*given))
    treecli.fit(write(RARE), "y").predict_frame("data.csv", top=3, reasons=1)
    assert explained == [3]


def test_several_classes_need_one_named_to_rank_by(cli, iris):
    assert "--positive" in cli("predict model.joblib --top 2", IRIS, code=2).err
    printed = cli("predict model.joblib --top 2 --positive virginica", IRIS).out.split()
    assert printed == ["row,prediction,proba_virginica", f"71,virginica,{45 / 46}", f"101,virginica,{45 / 46}"]


@pytest.mark.parametrize(("share", "rows"), [("10%", 15), ("14%", 21), ("0.1%", 1), ("10.5 %", 16), ("100%", 150)])
def test_a_share_of_the_rows_is_rounded_up(iris, share, rows):
    model = treecli.load("model.joblib")
    found, counted = (model.predict_frame(IRIS, top=top, positive="setosa") for top in (share, rows))
    assert (len(found), found.equals(counted)) == (rows, True)


@pytest.mark.parametrize("top", ["0", "0%", "101%", "0.1", "-5%", "ten", "", "%"])
def test_any_other_top_is_refused(cli, iris, top):
    assert "such as 10%" in cli("predict model.joblib --positive setosa --top", top, IRIS, code=2).err


def test_a_share_of_a_pipe_is_of_all_its_rows(program, iris):
    process = program("predict", "model.joblib", "--top", "2%", "--positive", "setosa", stdin=-1)
    assert process.communicate(IRIS.read_bytes())[0].split()[1:] == [b"%d,setosa,1.0" % row for row in (1, 2, 3)]


def test_text_for_people_rounds_a_long_number_unless_that_would_mislead(cli):
    plain_tree(write("x,y / 0.1,1.5 / 0.5,3.5"), task="regression").save("model.joblib")
    write(f"x / {1 / 7} / 0.30000000001 / 1234567.123456 / -93.619754")
    printed = cli("explain model.joblib data.csv --row 1 --row 2 --row 3 --row 4").out
    assert re.findall(r"x = (\S+)", printed) == ["0.142857", "0.3", "1234567", "-93.619754"]
    assert ("it is 0.142857\n" in printed, "it is 0.30000000001\n" in printed) == (True, True)
    assert cli("explain model.joblib data.csv --row 1 --json").json["rows"][0]["values"] == {"x": str(1 / 7)}
    assert "  0.142857  " in cli("effect model.joblib data.csv --column x").out


def test_a_leaf_is_where_the_explained_path_ends():
    frame = mixed_table(0)
    model = plain_tree(frame, max_depth=4)
    assert model.predict_frame(frame, leaf=True).leaf[:9].tolist() == [
        model.explain(frame, row)["path"][-1] for row in range(1, 10)
    ]
    with pytest.raises(treecli.UsageError, match="`leaf` is for a single tree"):
        plain_tree(frame, n_trees=2).predict_frame(frame, leaf=True)


def test_a_reason_stays_text_in_a_spreadsheet(cli):
    cli("fit -t y --cv 0", write(lines("=x,y", ['"a,""b""",bad', "c,ok", "c,ok"])))
    assert read(cli("predict model.joblib data.csv --reasons 1")).reason_1[0] == '\'=x = a,"b"'


@pytest.mark.parametrize("column", ["row", "leaf", "reason_1", "effect_1", "lower"])
def test_no_column_is_written_twice(cli, column):
    cli("fit -t y", write(lines(f"{column},y", [f"{at},{at}.5" for at in range(30)])))
    command = "predict model.joblib data.csv --keep-all --top 1 --leaf --reasons 1 --interval 0.5"
    assert f"two columns named '{column}'" in cli(command, code=2).err


def test_a_frame_with_no_rows_gives_the_columns():
    frame = mixed_table(0, 40, classes=0)
    found = treecli.fit(frame, "y").predict_frame(frame[:0], top=1, leaf=True, reasons=1, interval=0.5)
    assert (list(found), len(found)) == (["row", "prediction", "lower", "upper", "leaf", "reason_1", "effect_1"], 0)


def test_predict_frame_has_the_commands_columns(cli):
    cli("fit -t y --max-depth 1", write(RARE))
    found = treecli.load("model.joblib").predict_frame("data.csv", proba=True, reasons=1, leaf=True, top=12, keep=["y"])
    pd.testing.assert_frame_equal(
        found, read(cli("predict model.joblib data.csv --proba --reasons 1 --leaf --top 12 --keep y"))
    )


def test_predict_frame_keeps_a_frames_index_and_types():
    frame = mixed_table(0, 50, classes=2).assign(y=lambda rows: rows.y == "c1").set_axis(range(99, 49, -1))
    model = plain_tree(frame)
    found = model.predict_frame(frame, keep=["day", "count"])
    pd.testing.assert_frame_equal(found, frame[["day", "count"]].assign(prediction=model.predict(frame)))
    top = model.predict_frame(frame, keep=["day"], top=5)
    assert top.day.equals(frame.day.iloc[top.row - 1].reset_index(drop=True))
