import csv
import io
from pathlib import Path

from tables import PENGUINS, use_blocks_of, write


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
