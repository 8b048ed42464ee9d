"""What people read."""

import pytest
from tables import CONCRETE, IRIS, PENGUINS, RARE, lines, mixed_table, write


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


def test_show_collapses_one_class_and_marks_the_chosen_size(cli):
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
    for text in ("forest of 9 trees", "--max-features", "out-of-bag", "treecli importance f.joblib"):
        assert text in forest
    assert "--task regression" in cli("fit -t year", PENGUINS).out
    assert "This is tree 4" in cli("show f.joblib --tree 4").out


def test_the_summary_warns_of_a_useless_model(cli):
    frame = mixed_table(0).assign(y=["ok"] * 9 * 30 + ["bad"] * 30).sample(frac=1, random_state=0)
    frame.to_csv("data.csv", index=False)
    summary = cli("fit data.csv -t y").out
    for text in ("no better than the baseline", "never predicts 'bad'", "AUC", "--threshold", "--model boost"):
        assert text in summary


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


def test_a_yes_or_no_answer_is_not_mistaken_for_the_branch(cli):
    cli("fit -t churn --cv 0", write("x,churn / 1,No / 2,Yes"))
    assert cli("show").out.splitlines()[1:3] == [
        "├─ Yes: churn = No  (100%, 1 row)",
        "└─ No: churn = Yes  (100%, 1 row)",
    ]


def test_a_rare_class_is_judged_by_its_ranking(cli):
    write(lines("x,y", ["0,ok"] * 890 + ["0,bad"] * 10 + ["1,ok"] * 80 + ["1,bad"] * 20))
    summary = cli("fit data.csv -t y --max-depth 1").out
    assert (
        summary.index("AUC") < summary.index("the likeliest tenth holds 67% of all y = bad") < summary.index("Accuracy")
    )
    assert ("--cost-ratio" in summary, "no better" in summary) == (True, False)
    summary = cli("fit data.csv -t y --max-depth 1 --cost-ratio 9").out
    assert ("--cost-ratio" in summary, "10% of rows, catching 67% of the cases; 20% of flags" in summary) == (
        False,
        True,
    )


def test_a_share_is_the_true_one_or_is_called_weighted(cli):
    assert "bad  (20% bad, 10 rows)" in cli("fit -t y --max-depth 1 --class-weight balanced", write(RARE)).out
    assert cli("show --json").json["nodes"][2]["proba"][0] == pytest.approx(0.2)
    assert "weighted" in cli("show --details").out
    commands = (
        "explain model.joblib data.csv --row 100",
        "effect model.joblib data.csv --column x",
        "evaluate model.joblib data.csv",
        "evaluate model.joblib data.csv --thresholds",
        "predict model.joblib data.csv --proba",
    )
    for is_weighted in (False, True):
        assert ["weighted" in found.out + found.err for found in map(cli, commands)] == [is_weighted] * len(commands)
        cli("fit data.csv -t y --max-depth 1 --class-weight balanced --voting hard")
    cli("fit -t y --weight w --cv 0", write("x,w,y / 1,1,a / 1,2,b / 2,1,a"))
    assert "Shares are weighted by w" in cli("show").out


def test_three_reweighted_classes_show_true_shares_too(cli):
    cli("fit -t y --class-weight balanced --cv 0", write(lines("x,y", ["0,a"] * 16 + ["1,a"] * 4 + ["1,b", "2,c"])))
    assert "b  (20%, 5 rows)" in cli("show").out


def test_a_segment_names_the_shorter_side_of_its_categories(cli):
    cli("fit -t y --cv 0", write(lines("plan,y", ["basic,bad"] * 3 + ["plus,ok", "pro,ok"])))
    assert "plan is basic" in cli("show --segments").out
    assert "plan not in {plus, pro}" in cli("show --segments --csv").out
