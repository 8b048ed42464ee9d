"""What is said of a model, as plain strings that the terminal and the page both use."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple, replace
from os import PathLike
from pathlib import PurePath
from typing import Any

from msgspec import UNSET

from treecli.analysis.listing import Listing
from treecli.analysis.segments import Segment
from treecli.analysis.summary import Summary, summarise
from treecli.common.messages import counted, either, exact_number, percent, rate_text, short_number, some, spell
from treecli.model.ensemble import KIND_NAMES
from treecli.model.metrics.scores import Scores
from treecli.model.points import PointsScale
from treecli.model.report import ScoredRows
from treecli.model.settings import Settings
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.classification_wording import positive_text

LARGEST_MATRIX = 12  # with more classes, a list of mistakes reads better


def title(model: Trained) -> str:
    ensemble = model.ensemble
    kind = KIND_NAMES[ensemble.kind] + f" of {counted(len(ensemble.trees), 'tree')}" * (not ensemble.is_readable)
    task = task_of(model.schema)
    return f"{task.family.capitalize()} {kind} for {task.wording.subject(model)}"


def subject(model: Trained) -> str:
    """A heading for a reader who need not know what a tree is."""
    return f"What predicts {task_of(model.schema).wording.subject(model)}"


def facts(model: Trained) -> dict[str, str]:
    summary, schema, options = summarise(model), model.schema, model.report.options
    data = [counted(summary.rows, "row"), counted(len(schema.columns), "column")]
    for noun, count in Counter(column.derivation.noun for column in schema.features if column.derivation).items():
        data[-1] += f" and {counted(count, noun)}"
    if schema.classes:
        data.append(counted(len(schema.classes), "class", "classes"))
    if model.survival:
        data.append(counted(model.survival.events, "event"))
    if schema.weight:
        data.append(f"weighted by {schema.weight.name}")
    found = {"Trained on": ", ".join(data), "Size": _size(model, summary)}
    if options.learning_rate:
        found["Settings"] = (
            f"{counted(options.n_trees or 0, 'round')} at a learning rate of {short_number(options.learning_rate, 3)}, "
            f"up to {min(options.max_leaf_nodes or 1, 2 ** min(options.max_depth or 31, 31)):,} leaves a tree"
        )
    elif options.max_features:
        found["Settings"] = " ".join(spell(name, getattr(options, name)) for name in sorted(settings_shown(model)))
    if on_disk := _on_disk(model):
        found["On disk"] = f"too large for memory, so learned on bins, {on_disk}"
    if directions := _directions(model):
        found["Directions"] = directions
    if held_out := _held_out_rows(model):
        found["Held out"] = held_out
    if left_out := model.report.left_out:
        reasons = dict.fromkeys(left_out.values())
        found["Left out"] = "; ".join(
            f"{some([name for name in left_out if left_out[name] == why])} ({why})" for why in reasons
        )
    return found


def _on_disk(model: Trained) -> str | None:
    found, most = model.report.out_of_core, model.report.options.max_leaf_nodes
    if found and found.rows_a_tree:
        return f"each tree from a sample of {counted(found.rows_a_tree, 'row')}"
    is_full = model.ensemble.is_single_tree and model.ensemble.trees.leaf_count == most
    return f"from every row{f', up to {most:,} leaves' if is_full else ''}" if found else None


def _size(model: Trained, summary: Summary) -> str:
    if model.ensemble.is_additive:
        asked = [tree.split_features.tolist() for tree in model.ensemble.trees if tree.leaf_count > 1]
        kinds = Counter(
            "word" if own[0] in model.schema.terms else "pair" if len({*own}) > 1 else "column" for own in asked
        )
        terms = [counted(kinds[noun], noun) for noun in ("column", "pair", "word") if kinds[noun]]
        return (
            f"{either(terms, 'and')}, in {summary.leaves:,} steps" if terms else "only a base, since no column helped"
        )
    how = "on held-out rows" if model.report.out_of_core else "by cross-validation"
    pruned = f", pruned from {model.report.pruning[-1].leaves:,} {how}" if model.report.pruning else ""
    return f"{counted(summary.leaves, 'leaf', 'leaves')}, depth {summary.depth}{pruned}"


def settings_shown(model: Trained) -> set[str]:
    """The names of the settings that `facts` gives."""
    options = model.report.options
    if options.learning_rate:
        return {"n_trees", "learning_rate", "max_leaf_nodes", *["max_depth"] * bool(options.max_depth)}
    if options.max_features:
        return {"max_features", "min_samples_leaf", *["splitter"] * (options.splitter not in (None, "best"))}
    return set()


def _directions(model: Trained) -> str | None:
    options, schema = model.report.options, model.schema
    clauses = [
        f"never {verb} as {either(names)} rises"
        for verb, names in (("falls", options.increasing), ("rises", options.decreasing))
        if names
    ]
    if not clauses or len(schema.classes) == 1:
        return None
    subject = (
        f"the probability of {schema.target.name} = {options.monotonic_class}" if schema.classes else "the prediction"
    )
    return f"{subject} {', and '.join(clauses)}"


def _held_out_rows(model: Trained) -> str | None:
    options, scores = model.report.options, model.report.scores
    if found := model.report.found:
        asked: Any = {
            "group": {"group": found.column},
            "duplicates": {"group_duplicates": True},
            "time": {"time": found.column},
        }
        rows = _dealt(replace(options, cv=found.folds, **asked[found.by]), scores)
        return f"{rows}, since shuffled rows flatter the score"
    return _dealt(options, scores)


def _dealt(options: Settings, scores: Mapping[ScoredRows, Scores]) -> str | None:
    groups = " and of ".join(filter(None, [options.group, "equal rows" if options.group_duplicates else None]))
    dealt = f"whole groups of {groups}" if groups else "rows at random"
    if "test" in scores:
        rows = counted(scores["test"].rows, "row")
        if not options.test_size:
            return f"{rows} given to test on"
        if options.time:
            return f"the latest {rows} by {options.time}"
        return f"{rows}, in {dealt}" if groups else f"{rows} at random"
    if "oob" in scores:
        return f"{dealt}, left out of each tree's sample"
    if "cv" not in scores:
        return None
    folds = counted(options.cv, "fold")
    if options.cv == 1 and options.time is None:
        return f"{dealt}: {scores['cv'].rows:,} rows to score on, and as many to choose by"
    return f"later rows by {options.time}, in {folds}" if options.time else f"{dealt}, in {folds}"


def raw_name(model: Trained) -> str:
    """The name of a boosted classifier's sum. Among over two classes, one means something only beside the others."""
    return "weighted " * model.is_reweighted + ("log-odds" if len(model.schema.classes) == 2 else "log-odds score")


def points_meaning(model: Trained, scale: PointsScale) -> str:
    base, odds, more = map(exact_number, astuple(scale))
    return f"{base} points are odds of {odds} to 1 against {positive_text(model)}, and {more} more double them."


def predicted_text(model: Trained) -> str:
    return task_of(model.schema).wording.output(model)


def segments_title(listing: Listing) -> str:
    return f"Segments by {task_of(listing.model.schema).wording.figure_name(listing.model, listing.positive)}"


def segment_facts(segment: Segment) -> dict[str, str]:
    """What follows a segment's figure in a table, by heading."""
    found = {}
    if segment.lift is not UNSET:
        found["lift"] = "n/a" if segment.lift is None else f"{segment.lift:,.1f}×"
    if segment.exposure is not UNSET:
        found["exposure"] = short_number(segment.exposure)
    if segment.left is not UNSET and segment.median_time is not UNSET:
        found |= {"left": percent(segment.left), "median": short_number(segment.median_time)}
    if segment.events is not UNSET:
        found["events"] = f"{segment.events:,}"
    return found | {"rows": f"{segment.rows:,}", "share": rate_text(segment.share)}


def rows_named(data: object) -> str:
    """The name to print for given rows: a file's without its folders, which a page should not give away."""
    return PurePath(data).name if isinstance(data, str | PathLike) and data != "-" else "the given rows"


def rows_of(count: int, data: object) -> str:
    """Such as `20 rows of new.csv`."""
    return counted(count, "row") + f" of {rows_named(data)}" * (data != "-")


def counted_on(model: Trained, source: str | None) -> str:
    return task_of(model.schema).wording.segments_caption(model, source)
