import numpy as np
import pandas as pd
from tables import plain_tree


def test_permutation_importance_finds_what_impurity_overrates():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": random.normal(size=4000), "x": random.integers(0, 2, 4000), "flat": 1})
    frame["y"] = frame.x + random.normal(size=4000)
    model = plain_tree(frame[:2000])
    shuffled = model.importance(frame[2000:])
    assert (next(iter(model.importance())), next(iter(shuffled)), shuffled["flat"]) == ("noise", "x", 0)
