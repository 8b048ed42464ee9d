"""Made-up tables of times to an event and of counts over an exposure, whose true rates are known."""

import numpy as np
import pandas as pd


def customers(rows=2000, seed=0, strength=1.0, step=0):
    """`plan` triples the hazard and `age` lowers it. Later cohorts are only watched for less time.

    With a `step`, times are rounded up to it, so that many rows end together.
    """
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "plan": random.choice(["basic", "plus"], rows),
            "age": random.integers(20, 70, rows),
            "cohort": random.integers(0, 5, rows),
            "noise": random.normal(size=rows).round(2),
        }
    )
    ends, watched = random.exponential(1 / hazards_of(frame, strength)), 12.0 - 2 * frame["cohort"]
    ends = np.ceil(ends / step) * step if step else ends.round(3)
    return frame.assign(months=np.minimum(ends, watched), left=(ends <= watched).astype(int))


def hazards_of(frame, strength=1.0):
    return 0.15 * (np.where(frame["plan"] == "basic", 3**0.5, 3**-0.5) * np.exp((45 - frame["age"]) / 30)) ** strength


def policies(rows=3000, seed=0):
    """The young claim three times as often, but are insured for a fifth as long, so they have fewer claims."""
    random = np.random.default_rng(seed)
    young = random.random(rows) < 0.5
    years = (random.uniform(0.01, 10, rows) * np.where(young, 0.2, 1)).round(3)
    frame = pd.DataFrame({"young": young * 1, "noise": random.normal(size=rows).round(2), "years": years})
    return frame.assign(claims=random.poisson(years * np.where(young, 0.6, 0.2)))
