"""A report's opening sentences: what the model learned from, how well it does, and its extreme segments."""

from collections.abc import Iterator

from treecli.analysis.listing import Listing
from treecli.analysis.overview import Evidence, Overview
from treecli.analysis.segments import Segment
from treecli.common.messages import counted, either, rate_text
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.views.nodes import figure_text
from treecli.views.score_wording import baseline_text, headline, question_answered

_LEAST_SHARE = 0.02  # of the rows, for a segment to be worth a sentence
_LONGEST_RULE = 200


def findings(found: Overview) -> Iterator[str]:
    yield _training_rows(found)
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


def _training_rows(found: Overview) -> str:
    model, schema = found.model, found.model.schema
    weighted = f", weighted by {schema.weight.name}" if schema.weight else ""
    rest = task_of(schema).wording.training_rows(model, found.listing.stats, weighted)
    return f"The model learned from {counted(model.report.rows, 'row')}{rest}."


def _quality(model: Trained, evidence: Evidence) -> Iterator[str]:
    scores = evidence.scores
    where = f"On {evidence.source}" if evidence.source else "On rows that it had not seen"
    if not scores.beats_baseline:
        yield f"{where}, it does no better than guessing, so do not act on what follows."
    else:
        baseline = baseline_text(model, scores, is_own=not evidence.source)
        yield from task_of(scores).wording.quality(model, scores, where, baseline)


def _extremes(found: Overview) -> Iterator[str]:
    model = found.model
    large = [one for one in found.segments if one.share >= _LEAST_SHARE]
    if len(large) < 2 or (model.schema.classes and model.decision.positive is None):
        return
    subject = task_of(model.schema).wording.figure_name(model, model.decision.positive)
    among = "" if len(large) == len(found.segments) else "Among the larger segments, "
    high, low = (
        f"at {figure_text(found.segmented, one.figure)}, {_where(one, found.segmented)}"
        for one in (large[0], large[-1])
    )
    yield f"{among}{'the' if among else 'The'} {subject} is highest, {high}."
    yield f"It is lowest, {low}."


def _where(segment: Segment, listing: Listing) -> str:
    conditions = dict(listing.rules())[segment.node]
    whole = "the exposure" if listing.model.schema.exposure else "rows"
    share, rule = f"{rate_text(segment.share)} of {whole}", " and ".join(one.in_words(2) for one in conditions)
    return f"in a segment of {share}" if len(rule) > _LONGEST_RULE else f"in the {share} where {rule}"
