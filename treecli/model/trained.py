"""A trained model: its ensemble, the schema that reads rows for it, its decision, and what training found."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from treecli.common.arrays import Array, Floats, Ints
from treecli.common.messages import Note, TreecliError, UsageError, counted, quoted, some, spell
from treecli.data.dataset import Dataset
from treecli.data.derived.base import DenseDerivation
from treecli.data.feature_matrix import Features
from treecli.data.schema import Schema
from treecli.model.decision import Decision, DecisionOptions
from treecli.model.ensemble import Ensemble
from treecli.model.intervals import LEAST_ROWS, Intervals
from treecli.model.links import LINKS, Scale
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.metrics.scores import Scores
from treecli.model.objectives import OBJECTIVES, Objective
from treecli.model.profile import Distribution
from treecli.model.report import Report
from treecli.model.survival import RiskOptions, Survival, risk_name

_RARE = 0.3


@dataclass(frozen=True, eq=False)
class Trained:
    schema: Schema
    ensemble: Ensemble
    report: Report[Scores]
    decision: Decision
    intervals: Intervals | None = None
    survival: Survival | None = None

    @cached_property
    def used_features(self) -> list[int]:
        return self.ensemble.trees.used_features(len(self.schema.features))

    @cached_property
    def used_columns(self) -> list[int]:
        """The file's columns that it asks about, itself or through features derived from them."""
        return self.schema.sources(self.used_features)

    @property
    def distributions(self) -> dict[int, Distribution]:
        """Training's of each used column, by index. Empty for a model that keeps no profile."""
        kept = self.report.profile.columns if self.report.profile else {}
        return {at: kept[name] for at in self.used_columns if (name := self.schema.features[at].name) in kept}

    def derived_from(self, feature: int) -> dict[int, DenseDerivation]:
        """The dense features that it uses and that are derived from this one, by index."""
        return {at: one for at, one in self.schema.derivations(self.used_features).items() if one.source == feature}

    @property
    def objective(self) -> Objective:
        """What it was trained to minimise."""
        return OBJECTIVES[str(self.report.options.criterion)]

    @property
    def balances_classes(self) -> bool:
        """Whether its trees were grown as if all classes were equally common."""
        return self.report.options.class_weight is not None

    @property
    def is_reweighted(self) -> bool:
        """Whether its probabilities still carry the class weights, as with hard votes or a file before version 3."""
        return self.balances_classes and not self.decision.class_weights

    @property
    def scale(self) -> Scale:
        """The scale of the raw output, on which explanations add up."""
        scale = LINKS[self.ensemble.link].scale(len(self.schema.classes))
        assert scale
        return scale

    @property
    def has_rare_class(self) -> bool:
        return len(self.schema.classes) == 2 and min(self.report.baseline) <= _RARE

    @property
    def seeks_positives(self) -> bool:
        """Whether its use is to find one class, rather than to be right most often."""
        return self.decision.positive is not None and (
            self.decision.stated or self.has_rare_class or self.balances_classes
        )

    @property
    def class_factors(self) -> Floats:
        """The factors that put a node's class weights back in their true proportions."""
        return np.array(self.report.baseline) if self.balances_classes else np.ones(len(self.schema.classes))

    def require_classes(self, purpose: str) -> None:
        if not self.schema.classes:
            fault = f", but this model predicts the number {quoted(self.schema.target.name)}"
            if self.survival:
                fault = f". For the chance of the event by some time, give {spell('within', 'T')}"
            raise UsageError(f"{purpose} needs classes{fault}.")

    def require_positive(self, purpose: str) -> int:
        """The index of the one output that rows can be ranked by."""
        if self.schema.classes and self.decision.positive is None:
            raise UsageError(
                f"{purpose} needs one class to rank by. Give {spell('positive')} one of {some(self.schema.classes)}."
            )
        return self.decision.positive or 0

    def require_intervals(self, level: float, note: Note) -> Intervals:
        if self.schema.classes:
            raise UsageError(f"{spell('interval')} is for numbers. With classes, {spell('proba')} says how sure it is.")
        if self.schema.companion:
            instead = f" {spell('within', 'T')} gives the chance of the event by then." * bool(self.survival)
            raise UsageError(
                f"This model predicts a rate, which no one row shows, so it has no {spell('interval')}.{instead}"
            )
        if not (intervals := self.intervals):
            raise TreecliError(
                f"{spell('interval')} needs held-out errors, and this model keeps none. "
                f"Fit it again, without {spell('cv', 0)} and with at least {LEAST_ROWS} rows to hold out."
            )
        if intervals.is_rough(level):
            note(f"The intervals rest on only {counted(intervals.rows, 'held-out error')}, so they may be too narrow.")
        return intervals

    def baselines(self, asked: RiskOptions) -> dict[str, float]:
        """For each time that was asked about, the name of its risk and the baseline's cumulative hazard by then."""
        if not asked.times:
            return {}
        if not self.survival:
            raise UsageError(
                f"{spell('within')} is for a time to an event, which a model learns with {spell('event')}."
            )
        return {risk_name(time): self.survival.hazard_by(time) for time in asked.times}

    def told_at(self, asked: RiskOptions) -> "Trained":
        """The same model, telling of shares left and calibration at any time that was asked about."""
        if not self.baselines(asked):  # which also refuses a time that it cannot tell of
            return self
        time, *others = asked.times
        if others:
            raise UsageError(f"{spell('within')} takes one time here. Predictions and exported code take several.")
        assert self.survival
        return replace(self, survival=replace(self.survival, horizon=time))

    def reporting(self, **changes: Any) -> "Trained":
        """The same model, with these fields of its report replaced."""
        return replace(self, report=replace(self.report, **changes))

    def renumbered(self, schema: Schema, places: Ints) -> "Trained":
        """The same model under a schema in which each feature i that it uses is `places[i]`."""
        report, intervals, used = self.report, self.intervals, self.used_features
        if report.importances is not None:
            shares = np.bincount(places[used], np.array(report.importances)[used], len(schema.features))
            report = replace(report, importances=shares.astype(np.float64).tolist())
        if marks := report.fingerprints:
            report = replace(report, fingerprints=structs.replace(marks, features=places[marks.features].tolist()))
        intervals = intervals and replace(intervals, features=places[list(intervals.features)].tolist())
        return replace(
            self, schema=schema, ensemble=self.ensemble.renumbered(places), report=report, intervals=intervals
        )

    def deciding(self, given: DecisionOptions, ranks: bool = False) -> "Trained":
        """The same model, with what a user gave in place of its own decision."""
        decision = self.decision.overridden(given, self.schema, self.is_reweighted, ranks)
        return self if decision is self.decision else replace(self, decision=decision)

    def answers_from(self, outputs: Floats) -> Array:
        """Each row's number, or its class's index."""
        return self.decision.classes(outputs) if self.schema.classes else outputs[:, 0]

    def answers(self, features: Features, jobs: int | None = None) -> Array:
        return np.concatenate([self.answers_from(part) for _, part in self.ensemble.predict_in_slices(features, jobs)])

    def leaf_answers(self) -> Array:
        """Each leaf's number or class index, for a single tree."""
        stats = self.ensemble.stats()
        return stats.answers(self.decision)[~stats.tree.is_split]

    def outcomes(self, data: Dataset, jobs: int | None = None) -> Outcomes:
        return self.ensemble.outcomes(data, self.decision, jobs)
