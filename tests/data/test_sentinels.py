import re

import numpy as np
import pandas as pd
import pytest
from tables import CONCRETE, IRIS, PENGUINS, plain_tree

import treecli

RANDOM = np.random.default_rng(0)
AGES, INCOMES = RANDOM.integers(18, 90, 500), RANDOM.lognormal(10, 1, 500).round()


def noted(caplog):
    return re.findall(r"`na='(.*?)'`", caplog.text)


@pytest.mark.parametrize(
    ("values", "sentinels"),
    [
        ([*AGES, -999, -999], ["-999"]),
        ([*AGES, *[999] * 900], ["999"]),
        ([*AGES, *[-999, -998] * 5], ["-999", "-998"]),
        ([*AGES / 10, *[-200] * 30, np.nan], ["-200"]),
        ([*INCOMES, -99, -99], ["-99"]),
        ([*AGES % 5, 99, 99], ["99"]),
        ([*AGES, -999], []),
        ([*AGES + 900, *[0] * 200], []),
        ([*INCOMES, *[INCOMES.max()] * 9], []),
        ([*AGES, 99, 99], []),
        ([0, 1000] * 50, []),
        ([*AGES, np.inf, np.inf, -1e308, 1e308], []),
    ],
)
def test_a_repeated_number_far_from_the_rest_gets_a_note(values, sentinels, caplog):
    plain_tree(pd.DataFrame({"x": values, "y": "a"}))
    assert noted(caplog) == sentinels


def test_a_sentinel_in_the_target_is_refused_until_it_is_called_missing_or_real(caplog):
    frame = pd.DataFrame({"x": 0, "y": [*AGES, -999, -999]})
    with pytest.raises(treecli.TreecliError, match=r"-999 in 2 rows, from row 501.*`na='-999'`.*`not_na='-999'`"):
        plain_tree(frame)
    rows = [plain_tree(frame, **{option: "-999"}).summary()["rows"] for option in ("na", "not_na")]
    assert (rows, noted(caplog)) == ([500, 502], [])


@pytest.mark.parametrize(
    ("path", "target"), [(IRIS, "species"), (PENGUINS, "species"), (CONCRETE, "compressive_strength")]
)
def test_the_sample_files_get_no_note(path, target, caplog):
    treecli.fit(path, target, cv=0)
    assert not caplog.text
