"""A few sentences for a reader who will read nothing else."""

from collections.abc import Iterator

from treecli.analysis.listing import Listing
from treecli.analysis.overview import Evidence, Overview
from treecli.analysis.segments import Segment
from treecli.analysis.summary import commonest_mistakes, flagging
from treecli.model.model import Trained
from treecli.model.scores import ClassificationScores, RegressionScores
from treecli.views.nodes import figure_text, rate_text
from treecli.views.verdict import baseline_text, headline, question_answered
from treecli.views.wording import positive_text
from treecli.words import counted, either, percent, short_number

_LEAST_SHARE = 0.02  # of the rows, for a segment to be worth a sentence
_LONGEST_RULE = 200


def findings(found: Overview) -> Iterator[str]:
    yield from _outset(found)
    if evidence := found.evidence:
        yield from _quality(found.model, evidence)
    else:
        yield "It was not scored on rows that it had not seen, so how well it predicts is unknown."
    if found.model.report.found and evidence is found.held_out:
        yield from _both_questions(found.model)
    yield from _extremes(found)
    if names := [column.name for column in found.columns[:3]]:
        yield f"The model relies most on {either(names, 'and')}."


def _both_questions(model: Trained) -> Iterator[str]:
    held_out, shuffled = model.report.held_out, model.report.scores.get("shuffled")
    if held_out and shuffled:
        cautious, hopeful = question_answered(model)
        yield (
            f"That is {cautious}, where its {shuffled.headline_name} is {headline(held_out[1])}. "
            f"It is {headline(shuffled)} {hopeful}."
        )


def _outset(found: Overview) -> Iterator[str]:
    model = found.model
    schema, means, rows = model.schema, model.report.baseline, counted(model.report.rows, "row")
    weighted = f", weighted by {schema.weight.name}" if schema.weight else ""
    if not schema.classes:
        mean = figure_text(found.listing, means[0])
        yield f"The model learned from {rows}, in which {schema.target.name} averages {mean}{weighted}."
    elif model.decision.positive is not None:
        rate = rate_text(means[model.decision.positive])
        yield f"The model learned from {rows}, of which {rate} have {positive_text(model)}{weighted}."
    else:
        yield f"The model learned from {rows} to tell {len(schema.classes):,} classes of {schema.target.name} apart."


def _quality(model: Trained, evidence: Evidence) -> Iterator[str]:
    scores, target = evidence.scores, model.schema.target.name
    where = f"On {evidence.source}" if evidence.source else "On rows that it had not seen"
    if not scores.beats_baseline:
        yield f"{where}, it does no better than guessing, so do not act on what follows."
    elif isinstance(scores, RegressionScores):
        explains = f", and it explains {percent(scores.r2)} of the variation" if scores.r2 and scores.r2 > 0 else ""
        yield f"{where}, its predictions are off by {short_number(scores.mae, 3)} on average{explains}."
    elif scores.lift and (first := scores.lift[0]).lift is not None and scores.positive:
        yield (
            f"{where}, {rate_text(first.actual)} of the tenth that it ranks highest have {target} = {scores.positive}. "
            f"That is {first.lift:.1f} times the usual rate, and {percent(first.captured)} of all such rows."
        )
        yield from _flags(model, scores)
    else:
        baseline = baseline_text(model, scores, is_own=not evidence.source)
        yield f"{where}, it is right {percent(scores.accuracy, 1)} of the time, against {baseline}."
        for actual, answer, _ in commonest_mistakes(scores)[:1]:
            yield f"Its commonest mistake is to take {actual} for {answer}."


def _flags(model: Trained, scores: ClassificationScores) -> Iterator[str]:
    """Only if those scores are of the decision now in use."""
    cutoff = model.decision.cutoff
    if cutoff and (scores.threshold, scores.positive) == (cutoff.threshold, model.schema.classes[cutoff.positive]):
        flagged, precision, recall = flagging(scores)
        catch = f" That catches {rate_text(recall)} of the cases, and {rate_text(precision)} of the flags are right."
        yield f"At the chosen threshold it flags {rate_text(flagged)} of rows.{catch if flagged else ''}"


def _extremes(found: Overview) -> Iterator[str]:
    model = found.model
    large = [one for one in found.segments if one.share >= _LEAST_SHARE]
    if len(large) < 2 or (model.schema.classes and model.decision.positive is None):
        return
    subject = (
        f"rate of {positive_text(model)}"
        if model.schema.classes
        else f"{model.ensemble.average} {model.schema.target.name}"
    )
    among = "" if len(large) == len(found.segments) else "Among the larger segments, "
    high, low = (
        f"at {figure_text(found.listing, one.figure)}, {_where(one, found.listing)}" for one in (large[0], large[-1])
    )
    yield f"{among}{'the' if among else 'The'} {subject} is highest, {high}."
    yield f"It is lowest, {low}."


def _where(segment: Segment, listing: Listing) -> str:
    conditions = dict(listing.rules())[segment.node]
    share, rule = f"{rate_text(segment.share)} of rows", " and ".join(one.in_words(2) for one in conditions)
    return f"in a segment of {share}" if len(rule) > _LONGEST_RULE else f"in the {share} where {rule}"
