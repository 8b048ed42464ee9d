"""Which of a large table's rows are kept in memory, to choose settings and to score on.

Each role gets about as many as the survey's sample has. But a rare class, or a rare event, would then have too few to
tell anything. So more of those are kept, and they weigh less to make up for it.
"""

from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.data.large.encoding import EncodedRows
from treecli.data.large.holdout import Role
from treecli.data.large.table import Purpose, draws
from treecli.data.schema import Schema

_LEAST_SHARE = 0.01  # of a role's rows, that a stratum is to have if the table allows


def _strata(schema: Schema, targets: Floats) -> Ints:
    return (targets if schema.classes else (targets > 0) * bool(schema.exposure)).astype(np.intp)


def boosts(schema: Schema, targets: Floats) -> Floats:
    """For each class, or for rows with no event and with one: how many times its fair share of rows it should get."""
    rows = np.bincount(_strata(schema, targets), minlength=len(schema.classes) or 1 + bool(schema.exposure))
    factors: Floats = np.maximum(_LEAST_SHARE * len(targets) / np.maximum(rows, 0.5), 1)
    return factors


@dataclass(frozen=True)
class Picking:
    schema: Schema
    seed: int
    sampled: float  # the share of all rows in the survey's sample, which is among those kept
    shares: Floats  # roles by strata

    @staticmethod
    def of(schema: Schema, seed: int, sampled: float, role_shares: Floats, wanted: Floats) -> "Picking":
        """From the share of all rows that each role has, and the strata's `boosts`."""
        shares = np.minimum(sampled * wanted / np.maximum(role_shares, sampled)[:, None], 1)
        shares[Role.TRAIN] = sampled
        return Picking(schema, seed, sampled, shares)

    def picks(self, rows: EncodedRows) -> Mask:
        return (
            draws(rows.numbers, self.seed, Purpose.SAMPLE) < self.shares[rows.roles, _strata(self.schema, rows.targets)]
        )

    def in_sample(self, rows: EncodedRows) -> Mask:
        return draws(rows.numbers, self.seed, Purpose.SAMPLE) < self.sampled

    def weighted(self, rows: EncodedRows) -> EncodedRows:
        """Rows that were picked, with each role's strata in their true proportions."""
        factors = self.shares.min(axis=1, keepdims=True) / self.shares
        return rows._replace(weights=rows.weights * factors[rows.roles, _strata(self.schema, rows.targets)])
