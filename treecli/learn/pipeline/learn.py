"""The third step of a fit: build the learner from its config, run it, and validate what it learned."""

from dataclasses import dataclass, replace

from treecli.common.messages import Note, counted
from treecli.data.dataset import Dataset
from treecli.data.labelled import PreloadedRows
from treecli.data.schema import Schema
from treecli.data.training import TrainingData
from treecli.learn.cluster import Cluster
from treecli.learn.config import FitContext, LearnerConfig
from treecli.learn.diagnostics.refits import Validated, revalidate
from treecli.learn.learner import FitResult, Learner
from treecli.learn.monitor import Monitor
from treecli.learn.monotonic import monotonic_cst
from treecli.learn.pipeline.record import unscored_model
from treecli.learn.pipeline.request import FitRequest
from treecli.learn.pipeline.split import SplitRows
from treecli.learn.survival.learner import SurvivalLearner
from treecli.learn.validation.cross_validator import CrossValidator
from treecli.model.decision import Decision
from treecli.model.trained import Trained


@dataclass(frozen=True)
class Training:
    model: Trained  # not yet scored
    validated: Validated
    rival: FitResult | None


def context_of(
    request: FitRequest, table: TrainingData, data: Dataset, cluster: Cluster | None, monitor: Monitor
) -> FitContext:
    options = request.options
    return FitContext(
        data=data,
        objective=request.config.objective(data, options.criterion),
        cv=CrossValidator(options.cv, options.seed),
        decision=decision_of(request, data, table.schema),
        monotonic_cst=monotonic_cst(table.roles.directions, table.schema, request.deciding),
        balance_classes=options.class_weight is not None,
        sampling=request.sampling,
        cluster=cluster,
        jobs=options.jobs,
        monitor=monitor,
    )


def learn(request: FitRequest, rows: SplitRows, cluster: Cluster | None, monitor: Monitor, note: Note) -> Training:
    context = context_of(request, rows.table, data := rows.for_learner, cluster, monitor)
    if cluster and not request.config.uses_cluster:
        note("The table fits in memory, so the model is learned on this machine, and not on the cluster.")
    config = request.config.resolved(context)
    context = replace(context, cv=_feasible_folds(request, config, context, note))
    context.objective.check(data)
    learner = SurvivalLearner.around(config.learner(context)) if data.follow_up else config.learner(context)
    if rows.test_file and rows.test_file.faults:
        _try_faulty_columns(rows.test_file, learner, data, note)

    def run(one: Learner) -> Validated:
        result = one.learn(data, validate=context.cv.fold_count > 0 and not request.has_test)
        checker = replace(one, cv=CrossValidator(0)) if request.as_given else one
        train = rows.train if result.hazards is None else rows.train.as_rates(result.hazards)
        return revalidate(result, train, checker, context.objective, bool(rows.detected), rows.test is not None)

    validated = run(learner)
    model = unscored_model(request, rows, config, context, validated)
    return Training(model, validated, run(learner.rival).result if learner.rival else None)


def _feasible_folds(request: FitRequest, config: LearnerConfig, context: FitContext, note: Note) -> CrossValidator:
    """With no more folds than the rows allow."""
    cv, most = context.cv, context.cv.most_folds(context.data)
    if cv.fold_count <= most:
        return cv
    units = cv.units(context.data)
    if config.needs_folds(context, request.has_test):
        folds = counted(most, "fold") if most else "no folds"
        note(f"With {units}, cross-validation has {folds}, not {cv.fold_count}.")
        return replace(cv, fold_count=most)
    if request.columns.scheme:
        note(f"With only {units} to train on, the held-out score is a rough one.")
    return cv


def decision_of(request: FitRequest, data: Dataset, schema: Schema) -> Decision:
    usual, balances = Decision.usual(data.mean_output()), request.options.class_weight is not None
    if balances and request.config.settings.get("voting") != "hard":  # votes are cast with the weights already
        usual = replace(usual, class_weights=tuple(data.class_weights().tolist()))
    return usual.overridden(request.deciding, schema, reweighted=balances and not usual.class_weights)


def _try_faulty_columns(test: PreloadedRows, learner: Learner, data: Dataset, note: Note) -> None:
    """Test rows may lack a column that no question asks about. Fail at once if a question is sure to."""
    test.require(learner.sure_features(data))
    test.note_faults(note)
