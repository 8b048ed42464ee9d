"""The commands: their output, their flags, and their errors."""

import csv
import io
import os
from pathlib import Path

import pytest
from tables import CONCRETE, IRIS, PENGUINS, mixed_table, use_blocks_of, write


@pytest.fixture
def iris(cli):
    return cli("fit -t species --max-depth 2", IRIS)


def test_show_prints_the_listing(cli, iris):
    assert cli("show").out.splitlines()[:5] == [
        "petal_length <= 2.45?  (150 rows)",
        "├─ Yes: setosa  (100%, 50 rows)",
        "└─ No: petal_width <= 1.75?  (100 rows)",
        "   ├─ Yes: versicolor  (91%, 54 rows)",
        "   └─ No: virginica  (98%, 46 rows)",
    ]
    assert "2 leaves under node 2" in cli("show --depth 1").out
    assert cli("show --node 2 --details").out.startswith(
        "petal_width <= 1.75?  (100 rows)  [node 2, gini 0.5, gain 0.39, versicolor: 50, virginica: 50]"
    )


def test_show_json(cli, iris):
    document = cli("show --json").json
    assert (document["task"], document["target"], document["trees"]) == ("classification", "species", 1)
    assert {
        key: document["nodes"][2][key] for key in ("id", "depth", "yes", "no", "missing", "threshold", "proba")
    } == {"id": 2, "depth": 1, "yes": 3, "no": 4, "missing": "yes", "threshold": 1.75, "proba": [0, 0.5, 0.5]}


def test_collapse_and_pruning_views(cli):
    cli("fit -t species --max-depth 3", IRIS)
    assert (cli("show").out.count("virginica"), cli("show --collapse").out.count("virginica")) == (3, 2)
    assert "--prune" in cli("show --pruning", code=1).err
    leaves = cli("fit -t compressive_strength --json", CONCRETE).json["leaves"]
    assert [line.split()[0] for line in cli("show --pruning").out.splitlines() if "← chosen" in line] == [str(leaves)]


def test_the_summary_says_what_was_trained_and_how_good_it_is(cli, iris):
    for text in (
        "Classification tree for species",
        "150 rows",
        "cross-validated",
        "33.3% by always guessing",
        "Next: treecli show",
    ):
        assert text in iris.out
    forest = cli("fit -t year --n-trees 9 --class-weight balanced -o f.joblib", PENGUINS).out
    for text in ("forest of 9 trees", "--max-features", "out-of-bag", "reweighted", "treecli importance f.joblib"):
        assert text in forest
    assert "--task regression" in cli("fit -t year", PENGUINS).out
    assert "This is tree 4" in cli("show f.joblib --tree 4").out


def test_the_summary_warns_of_a_useless_model_and_of_dates(cli):
    frame = mixed_table(0).assign(y=["ok"] * 9 * 30 + ["bad"] * 30).sample(frac=1, random_state=0)
    frame.to_csv("data.csv", index=False)
    summary = cli("fit data.csv -t y").out
    for text in ("no better than the baseline", "never predicts 'bad'", "AUC", "--threshold", "flatter a forecast"):
        assert text in summary
    assert "flatter" not in cli("fit data.csv -t y --test data.csv").out


def test_fit_json(cli):
    summary = cli("fit -t species --ignore year --json --cv 0", PENGUINS).json
    assert summary["features"][:2] == [
        {"name": "island", "kind": "categorical"},
        {"name": "bill_length_mm", "kind": "numeric"},
    ]
    assert ([column["name"] for column in summary["left_out"]], summary["scores"], summary["rows"]) == (
        ["year"],
        {},
        344,
    )


def test_predict_keeps_columns_as_written_and_guards_formulas(cli):
    cli("fit -t y", write("x,y / 1,=1+1 / 2,-5"))
    new = write('id,x,@note / 007,1.0," a, ""b""" / -1.50,2,+x', "new.csv")
    result = cli("predict model.joblib --keep-all --proba --name guess", new)
    assert list(csv.reader(io.StringIO(result.out))) == [
        ["id", "x", "'@note", "guess", "proba_-5", "proba_=1+1"],
        ["007", "1.0", ' a, "b"', "'=1+1", "0.0", "1.0"],
        ["-1.50", "2", "'+x", "-5", "1.0", "0.0"],
    ]
    assert result.err.count("--raw") == 1
    assert cli("predict model.joblib new.csv --raw --keep id").rows == ["007,=1+1", "-1.50,-5"]
    assert cli("predict model.joblib new.csv -q").err == ""


def test_predict_is_the_same_in_any_block_size_and_notes_unseen_categories_once(cli, monkeypatch):
    cli("fit -t species --n-trees 5", PENGUINS)
    Path("new.csv").write_text(PENGUINS.read_text().replace("Dream", "Atlantis"))
    whole = cli("predict model.joblib new.csv --proba --keep-all")
    use_blocks_of(500, monkeypatch)
    assert cli("predict model.joblib new.csv --proba --keep-all") == whole
    assert (len(whole.rows), whole.err.count("Atlantis")) == (344, 1)


def test_a_model_with_no_splits_needs_no_columns(cli):
    cli("fit -t y", write("x,y / 1,a / 2,a"))
    assert cli("predict model.joblib", write("other / 1 / 2 / 3", "new.csv")).rows == ["a"] * 3


def test_importance_evaluate_and_explain(cli, iris):
    assert cli("importance --top 1 --json").json["features"] == [
        {"name": "petal_length", "importance": pytest.approx(0.562, abs=1e-3)}
    ]
    assert "many distinct values" in cli("importance").out
    assert cli("importance --csv --data", IRIS).out.startswith("name,importance,spread\npetal_")
    assert ["virginica", "0", "5", "45"] in [
        line.split() for line in cli("evaluate model.joblib", IRIS).out.splitlines()
    ]
    assert [row["path"] for row in cli("explain model.joblib --row 150 --row 1 --json", IRIS).json["rows"]] == [
        [0, 2, 4],
        [0, 1],
    ]
    assert "petal_width <= 1.75?   No  it is 1.8" in cli("explain model.joblib --row 150", IRIS).out


def test_many_classes_list_their_mistakes(cli):
    cli("fit -t y --max-depth 2", write("x,y / " + " / ".join(f"{i % 20},c{i % 20}" for i in range(60))))
    assert "mistaken for" in cli("evaluate model.joblib data.csv").out
    assert "Commonest mistakes" in cli("export model.joblib --format html").out


def test_names_are_never_markup_or_escapes(cli):
    write('[bold]x\x1b[31m:smile:\x9b,y / 1,"[red]a\nb" / 2,c')
    for command in (
        "fit data.csv -t y",
        "show --details",
        "show --rules",
        "importance",
        "explain model.joblib data.csv --row 1",
    ):
        assert "[bold]x\\x1b[31m:smile:\\x9b" in cli(command).out
    assert "\x9b" not in cli("show --json").out
    assert "\x1b" not in cli("fit data.csv -t z", code=1).err


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("fit absent.csv -t y", 1, "Cannot read absent.csv"),
        ("fit data.csv -t y --test absent.csv", 1, "Cannot read absent.csv"),
        ("fit data.csv -t y --features hieght", 1, "Did you mean 'height'?"),
        ("fit data.csv -t y --weight w", 1, "line 3, column 'w': the weight is -1"),
        ("fit data.csv -t y --task regression", 1, "must be numbers"),
        ("fit data.csv -t y -o nowhere/model.joblib", 1, "Cannot write"),
        ("fit data.csv -t y -o data.csv", 2, "is an input"),
        ("fit data.csv -t y --ignore y", 2, "is the target"),
        ("fit data.csv -t y --max-depth 0", 2, "--max-depth"),
        ("fit data.csv -t y --model tree --n-trees 5", 2, "--n-trees is for --model forest"),
        ("fit data.csv -t y --n-trees 100001", 2, "limit"),
        ("fit data.csv -t y --max-features most", 2, "--max-features"),
        ("fit data.csv -t y --prune --cv 0", 2, "--cv 0"),
        ("fit data.csv -t y --task regression --criterion gini", 2, "--criterion"),
        ("fit data.csv -t y --ccp-alpha nan", 2, "--ccp-alpha"),
        ("fit data.csv -t y --encoding klingon", 2, "--encoding"),
        ("fit data.csv -t y --date-format dd/mm", 2, "--date-format"),
        ("show data.csv", 1, "not a treecli model"),
        ("show --tree 2", 2, "no tree 2"),
        ("show --node 99", 2, "no node 99"),
        ("predict model.joblib data.csv -o out.csv", 1, "no column 'petal_length'"),
        ("predict model.joblib iris.csv -o model.joblib", 2, "is an input"),
        ("predict model.joblib iris.csv --keep-all --name species", 2, "--name"),
        ("predict model.joblib iris.csv --threshold 0.3", 2, "two classes"),
        ("explain model.joblib iris.csv --row 151", 1, "has 150 rows"),
        ("export model.joblib -o tree.png", 2, "--format"),
        ("export model.joblib -o tree.sql --depth 2", 2, "--depth is not for sql"),
    ],
)
def test_a_mistake_gets_one_error_and_changes_no_file(cli, iris, command, code, message):
    write("height,w,y / 1,1,a / 2,-1,b")
    Path("iris.csv").write_bytes(IRIS.read_bytes())
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    result = cli(command, code=code)
    assert message in result.err
    assert (result.out, len(result.err.splitlines())) == ("", 1)
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before


def test_running_out_of_memory_names_the_flags_that_help(cli, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr("treecli.learn.fit.rank", exhausted)
    assert "--min-samples-leaf" in cli("fit -t species", IRIS, code=1).err
