"""What a sample would miss, and how a large table's rows are held out."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from on_disk import TINY, coarse_table, fit_on_disk
from tables import kinds, nodes_of, saved_bytes
from tickets import tickets

import treecli
from treecli.learn.out_of_core.shards import Shards

FIT = f"fit data.csv -t y --max-depth 2 --memory-limit {TINY}"


def save(frame):
    frame.to_csv("data.csv", index=False)
    return frame


def test_parquet_a_dataframe_and_a_packed_file_give_the_tree_of_the_csv():
    frame = save(coarse_table(0))
    frame.to_parquet("data.parquet", row_group_size=700)
    Path("data.csv.gz").write_bytes(gzip.compress(Path("data.csv").read_bytes()))
    trees = [nodes_of(fit_on_disk(one, jobs=3)) for one in ("data.csv", "data.parquet", "data.csv.gz", frame)]
    assert all(one == trees[0] for one in trees)


def test_a_pipe_is_kept_on_disk_too(program, monkeypatch):
    save(coarse_table(0))
    piped = program("fit", "-", "-t", "y", "--max-depth", "1", "--memory-limit", TINY, stdin=-1)
    assert b"from every row" in piped.communicate(Path("data.csv").read_bytes())[0]


def test_folders_named_by_a_key_give_a_column():
    coarse_table(0).dropna().to_parquet("table", partition_cols=["colour"])
    assert kinds(fit_on_disk("table"))["colour"] == "categorical"


def test_cells_with_line_ends_are_never_cut_between_threads():
    frame = coarse_table(1)
    save(frame.assign(colour=frame["colour"] + '\n1,2,"x"\n'))
    assert saved_bytes(fit_on_disk("data.csv", jobs=1)) == saved_bytes(fit_on_disk("data.csv", jobs=5))


def test_a_class_of_one_row_is_known_and_a_dataframe_keeps_its_labels():
    frame = coarse_table(2).assign(y=np.r_[np.arange(3999) % 2, 7])
    assert fit_on_disk(frame, cv=0, max_depth=1).classes == [0, 1, 7]


def test_one_word_among_numbers_is_read_as_it_is_in_memory(cli):
    frame = coarse_table(3).astype({"w": object})
    frame.loc[[3210, 3999], "w"] = "refused"
    save(frame)
    assert "line 3212, column 'w': 'refused' is the column's only word" in cli(FIT).err


def test_a_bad_cell_is_named_with_its_line(cli):
    frame = coarse_table(3)
    frame.loc[3210, "w"] = -1
    save(frame)
    assert "line 3212, column 'w': the weight is -1" in cli(f"{FIT} --weight w", code=1).err


def test_rows_that_are_left_out_are_counted_in_the_whole_table(cli):
    frame = coarse_table(4)
    frame.loc[100::40, "y"], frame.loc[1::40, "w"] = None, 0
    header, *rows = frame.to_csv(index=False).splitlines()
    Path("data.csv").write_text("\n".join([header, *rows[:3000], header, *rows[3000:]]))
    result = cli(f"{FIT} --weight w --json")
    assert "left out 98 rows with no 'y', from line 102." in result.err
    assert "left out 1 row with the header's text again, from line 3002." in result.err
    assert result.json["rows"] == 4000 - 98 - 100


def test_a_row_counter_and_free_text_are_left_out_with_their_reasons():
    frame = pd.concat([tickets()] * 6, ignore_index=True)
    frame = frame.assign(n=np.arange(len(frame)), x=np.arange(len(frame)) % 7)
    reasons = [one["reason"] for one in fit_on_disk(frame, max_depth=1).summary()["left_out"]]
    assert {"it counts the rows", "it is free text, which needs the whole table in memory"} <= set(reasons)


@pytest.mark.parametrize(
    ("values", "fault"), [([1e9], "over 99% of the target's variance"), ([-999] * 3, "at least 3")]
)
def test_a_few_wild_targets_are_found_outside_the_sample(values, fault, monkeypatch):
    monkeypatch.setattr("treecli.learn.pipeline.large.survey.SAMPLE_ROWS", 100)
    frame = coarse_table(5, classes=0)
    frame.loc[3000 : 2999 + len(values), "y"] = values
    with pytest.raises(treecli.TreecliError, match=fault) as error:
        fit_on_disk(frame)
    assert "row 3001" in str(error.value)


def test_the_range_and_the_fingerprints_are_of_every_row(cli):
    frame = coarse_table(6, classes=0).assign(size=np.random.default_rng(0).normal(size=4000))
    frame.loc[77, ["size", "day"]] = 50, pd.Timestamp("2031-01-01")
    save(frame.assign(y=frame["y"] + frame["size"].clip(-2, 2)))
    cli(FIT.replace("--max-depth 2", "--max-depth 5"))
    assert cli("predict model.joblib data.csv").err == ""
    assert cli("evaluate model.joblib data.csv --json").json["seen"] > 0.9


def people(rows=6000, each=6):
    """The target is known from who it is, and from nothing that would hold for anyone new."""
    random = np.random.default_rng(0)
    who = random.permutation(np.arange(rows) // each)
    height, label = random.normal(size=(2, rows // each))
    return pd.DataFrame({"customer_id": who + 100, "height": height[who].round(4), "y": label[who] > 0})


@pytest.fixture
def roles(monkeypatch):
    """Filled with each row's role, by number."""
    found, start = {}, Shards.__init__

    def record(self, plan, hosts):
        start(self, plan, hosts)
        for block in plan.encoding.blocks(plan.rows, lambda _: None, print):
            found.update(zip(block.numbers.tolist(), block.roles.tolist(), strict=True))

    monkeypatch.setattr(Shards, "__init__", record)
    return found


@pytest.mark.parametrize("spelled", [str, "P{}".format])
def test_a_group_is_held_out_whole(spelled, roles):
    frame = people()
    names = [spelled(one).lower() if at % 2 else spelled(one) for at, one in enumerate(frame["customer_id"])]
    summary = fit_on_disk(frame.assign(customer_id=names), group="customer_id").summary()
    assert frame.assign(role=pd.Series(roles)).groupby("customer_id")["role"].nunique().max() == 1
    assert set(roles.values()) == {0, 1, 2} and summary["held_out"]["by"] == "group"


def test_even_three_groups_leave_one_for_each_role(roles):
    frame = coarse_table(7).assign(shop=np.arange(4000) % 3)
    fit_on_disk(frame, group="shop")
    assert sorted({(row % 3, role) for row, role in roles.items()}, key=lambda one: one[1])[2][1] == 2
    assert len({(row % 3, role) for row, role in roles.items()}) == 3


def test_the_latest_rows_are_scored_and_those_before_them_choose(roles):
    frame = coarse_table(8)
    assert fit_on_disk(frame, time="day").summary()["held_out"]["by"] == "time"
    spans = frame.groupby(pd.Series(roles))["day"].agg(["min", "max"])
    assert spans["max"][0] < spans["min"][1] <= spans["max"][1] < spans["min"][2]
    assert {roles[row] for row in np.flatnonzero(frame["day"].isna())} == {0}


def test_people_are_found_though_a_sample_has_one_row_of_each(monkeypatch):
    monkeypatch.setattr("treecli.learn.pipeline.large.survey.SAMPLE_ROWS", 100)
    held_out = fit_on_disk(people(12_000), max_depth=2).summary()["held_out"]
    assert held_out == {"by": "group", "column": "customer_id", "found": True}


def test_test_rows_are_never_learned_from():
    summary = fit_on_disk(coarse_table(9), test_size=0.2, max_depth=2).summary()
    assert summary["rows"] + summary["scores"]["test"]["rows"] == 4000
    assert summary["rows"] == pytest.approx(3200, rel=0.03)


def test_a_large_test_file_is_thinned_with_a_note(cli, monkeypatch):
    monkeypatch.setattr("treecli.learn.pipeline.large.spill._TEST_CELLS", 5000)
    save(coarse_table(9).drop(columns="day"))
    coarse_table(10).to_csv("test.csv", index=False)
    result = cli(f"{FIT} --test test.csv --json")
    assert "about 1,250 of the 4,000 rows" in result.err
    assert result.json["scores"]["test"]["rows"] == pytest.approx(1250, rel=0.1)


def test_a_file_that_shrinks_between_passes_is_an_error(monkeypatch):
    frame, start = save(coarse_table(11)), Shards.__init__
    monkeypatch.setattr(Shards, "__init__", lambda *given: (save(frame[:3000]), start(*given))[1])
    with pytest.raises(treecli.TreecliError, match="changed while it was being read"):
        fit_on_disk("data.csv")


def test_a_flag_that_the_sample_never_has_set_is_asked_about(monkeypatch):
    monkeypatch.setattr("treecli.learn.pipeline.large.survey.SAMPLE_ROWS", 100)
    frame = coarse_table(12, 20_000, 0).assign(flag=0, seldom=np.nan)
    frame.loc[5000:5009, ["flag", "y"]] = 1, 40.5
    frame.loc[9000:9009, ["seldom", "y"]] = 2.5, 30.5
    model = fit_on_disk(frame, max_depth=2, cv=0, not_na=["30.5", "40.5"])
    assert model.predict(frame.loc[[5000, 9000]]).tolist() == [40.5, 30.5]


def test_more_of_a_rare_class_is_held_out_and_the_scores_allow_for_it(monkeypatch):
    monkeypatch.setattr("treecli.data.large.picking._LEAST_SHARE", 0.3)
    monkeypatch.setattr("treecli.learn.pipeline.large.survey.SAMPLE_ROWS", 400)
    frame = coarse_table(13, 40_000).assign(y=np.random.default_rng(0).random(40_000) < 0.03)
    scores = fit_on_disk(frame, max_depth=1).summary()["scores"]["cv"]
    assert 460 < scores["rows"] < 600  # 400, and some 110 more of the rare class
    assert scores["baseline"] == pytest.approx(0.97, abs=0.01)


def test_decimal_commas_hold_in_a_column_that_is_text_in_only_some_blocks():
    frame = coarse_table(14).astype({"w": object})
    frame.loc[3900:3901, "w"] = "unknown"
    Path("data.csv").write_text(frame.to_csv(index=False, sep=";").replace(".", ","))
    assert kinds(fit_on_disk("data.csv", max_depth=1))["w"] == "numeric"


def test_a_forest_is_tuned_even_if_one_time_is_left_to_train_on():
    frame = coarse_table(15).assign(t=np.arange(4000) // 1400)
    assert fit_on_disk(frame, time="t", n_trees=2).summary()["scores"]["cv"]["rows"] > 900


def test_a_wide_parquet_file_read_a_few_columns_at_a_time_gives_the_same_model(monkeypatch):
    coarse_table(16).astype({"colour": "category"}).to_parquet("data.parquet", row_group_size=2500)
    wanted = saved_bytes(fit_on_disk("data.parquet", max_depth=4))
    monkeypatch.setattr("treecli.io.parquet.batches.COLUMNS_AT_A_TIME", 2)
    monkeypatch.setattr("treecli.io.parquet.reader.COLUMNS_AT_A_TIME", 2)
    monkeypatch.setattr("treecli.io.parquet.batches._SMALL_GROUP", 0)
    assert saved_bytes(fit_on_disk("data.parquet", max_depth=4, jobs=3)) == wanted
