"""The commands: their flags, their JSON and their errors."""

import itertools
import os
from pathlib import Path

import pytest
import typer
from tables import IRIS, PENGUINS, write
from typer.testing import CliRunner

import treecli
from treecli.cli.main import COMMANDS, make_app


def test_show_json_gives_each_nodes_question_and_shares(cli, iris):
    document = cli("show --json").json
    assert (document["task"], document["target"], document["trees"]) == ("classification", "species", 1)
    assert {
        key: document["nodes"][2][key] for key in ("id", "depth", "yes", "no", "missing", "threshold", "proba")
    } == {"id": 2, "depth": 1, "yes": 3, "no": 4, "missing": "yes", "threshold": 1.75, "proba": [0, 0.5, 0.5]}


def test_fit_json_lists_the_columns_used_and_left_out(cli):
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


def test_importance_evaluate_and_explain_agree_with_the_iris_tree(cli, iris):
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
        ("export model.joblib -o tree.sql --dialect mysql", 2, "--dialect takes sqlite, duckdb or postgresql"),
        ("export model.joblib -o tree.py --dialect sqlite", 2, "--dialect is not for python"),
        ("export model.joblib -o tree.svg --data data.csv", 2, "--data is not for svg"),
        ("export model.joblib -o tree.onnx --threshold 0.3", 2, "need two classes"),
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

    monkeypatch.setattr("treecli.learn.pipeline.split.rank", exhausted)
    assert "--min-samples-leaf" in cli("fit -t species", IRIS, code=1).err


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_its_help(cli, command):
    arguments = cli(f"{command} --help").out.partition("Arguments:")[2]
    assert "file" in arguments.splitlines()[1]


def test_a_read_only_file_is_not_replaced(cli, iris):
    os.chmod("model.joblib", 0o444)
    before = Path("model.joblib").read_bytes()
    assert "it is read-only" in cli("fit -t species", IRIS, code=1).err
    with pytest.raises(treecli.TreecliError, match="it is read-only"):
        treecli.fit(IRIS, "species").save("model.joblib")
    assert (Path("model.joblib").read_bytes(), os.listdir()) == (before, ["model.joblib"])


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
@pytest.mark.parametrize("command", ["export model.joblib --format sql -o", "fit -t y", "show"])
def test_a_loop_of_links_is_an_error(cli, iris, command):
    os.symlink("loop", "loop")
    assert "symbolic links" in cli(command, "loop", code=1).err


@pytest.mark.parametrize("digits", [10, 19, 30, 400])
def test_a_huge_number_in_any_flag_gives_an_answer_or_an_error(digits):
    write("x,y / 1,a / 2,b / 3,a")
    treecli.fit("data.csv", "y").save("old.joblib")
    arguments = {
        "fit": ["data.csv -t y", "data.csv -t y --model forest --n-trees 2"],
        "show": ["old.joblib"],
        "importance": ["old.joblib --data data.csv"],
        "explain": ["old.joblib data.csv --row 1"],
        "export": ["old.joblib --format svg"],
    }
    for name, command in typer.main.get_command(make_app()).commands.items():
        flags = [one.opts[0] for one in command.params if one.metavar in ("N", "K", "ID", "X", "P", "FRACTION")]
        for flag, given in itertools.product(flags, arguments.get(name, ["old.joblib data.csv"])):
            result = CliRunner().invoke(
                make_app([name]), [name, *given.split(), flag, "9" * digits], catch_exceptions=False
            )
            assert result.exit_code == 0 or result.stderr.splitlines()[-1].lower().startswith("error: "), flag


def test_a_kept_cell_comes_out_as_it_went_in(program):
    treecli.fit(write(b'x,y\n"p\nq",a\nr,b\nr,b\n'), "y").save("model.joblib")
    write(b'note,x\r\n  007 ,"p\r\nq"\r\n "a\rb, ""c""",r\r\n')
    expected = b'note,x,prediction\n  007 ,"p\r\nq",a\n"a\rb, ""c""",r,b\n'
    assert program("predict", "model.joblib", "data.csv", "--keep-all").communicate()[0] == expected


def test_the_first_screen_of_fits_help_has_the_examples_and_the_first_flags(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    screen = "\n".join(cli("fit --help").out.splitlines()[:24])
    for words in (
        "--model best",
        "--group",
        "--time",
        "--target COLUMN",
        "--max-depth N",
        "--ignore COLUMNS",
        "--help",
    ):
        assert words in screen


def test_the_first_screen_of_help_has_every_command_with_its_whole_summary(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    commands = "\n".join(cli("--help").out.splitlines()[:23]).partition("Commands:\n")[2]
    assert tuple(line.split()[0] for line in commands.splitlines()) == COMMANDS
    assert "..." not in commands


def test_a_command_by_another_name_is_suggested(cli):
    assert "Did you mean 'fit'?" in cli("train data.csv -t y", code=2).err
