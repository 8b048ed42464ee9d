import numpy as np
import pytest
from tables import mixed_table, plain_tree, write

from treecli.analysis.listing import Listing


def passes(condition, values):
    column, test = condition.column, np.full(len(values), condition.present)
    if condition.above is not None:
        test &= values > condition.above
    if condition.at_most is not None:
        test &= values <= condition.at_most
    if condition.among is not None:
        test &= values.isin([column.vocabulary.names[index] for index in condition.among])
    test &= ~values.isin([column.vocabulary.names[index] for index in condition.not_among])
    return np.where(values.isna(), condition.missing, test)


@pytest.mark.parametrize("collapse", [False, True])
def test_every_row_meets_exactly_one_rule_and_it_gives_the_prediction(collapse):
    model, rows = plain_tree(mixed_table(0, 700, dates=False), max_depth=7), mixed_table(5, 400, dates=False)
    listing, predictions, met = Listing(model._trained, collapse=collapse), model.predict(rows), np.zeros(400, int)
    for node, conditions in listing.rules():
        meets = np.all([passes(condition, rows[condition.column.name]) for condition in conditions], axis=0)
        assert set(predictions[meets]) <= {listing.prediction(node)}
        met += meets
    assert set(met) == {1}


def test_rules_merge_conditions_on_a_column(cli):
    cli("fit -t y", write("age,y / 20,a / 20,a / 40,b / 50,c / ,c"))
    assert cli("show --rules").out.splitlines()[:3] == [
        "if age <= 30 then a  (100%, 2 rows)",
        "if 30 < age <= 45 then b  (100%, 1 row)",
        "if (age > 45 or missing) then c  (100%, 2 rows)",
    ]
