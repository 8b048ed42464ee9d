"""What is said of one node, as plain strings that listings and pictures both use."""

import math

from treecli.analysis.listing import Listing
from treecli.data.schema import Schema
from treecli.io.names import BOOLEANS
from treecli.model.model import Trained
from treecli.options import spell
from treecli.views.wording import probability_text, raw_name
from treecli.words import counted, percent, short_number


def class_text(schema: Schema, label: str) -> str:
    """A class that reads like a branch's Yes or No, or like a figure, is given with the target's name."""
    is_unclear = label.lower() in BOOLEANS and all(name.lower() in BOOLEANS for name in schema.classes[:2])
    return f"{schema.target.name} = {label}" if is_unclear or label.lower() in ("yes", "no") else label


def answer_text(listing: Listing, node: int) -> str:
    prediction = listing.prediction(node)
    return (
        class_text(listing.model.schema, prediction)
        if isinstance(prediction, str)
        else number_text(listing, prediction)
    )


def number_text(listing: Listing, value: float) -> str:
    return "+" * (value >= 0) + short_number(value, 3) if listing.adds else mean_text(listing, value)


def mean_label(listing: Listing, node: int) -> str:
    return f"{'adds' if listing.adds else listing.model.ensemble.average} {answer_text(listing, node)}"


def mean_text(listing: Listing, value: float | None) -> str:
    """With enough digits to tell predictions apart when they share a large offset."""
    mean = listing.model.report.baseline[0] if listing.adds else float(listing.stats.predictions[0])
    return short_number(
        value, digits_for(mean, listing.stats.criterion.spread(mean, float(listing.stats.impurities[0])))
    )


def digits_for(mean: float, spread: float) -> int:
    mean = abs(mean)
    return 4 if not spread or mean <= spread else min(4 + int(math.log10(mean) - math.log10(spread)), 15)


def rate_text(share: float | None) -> str:
    """A small rate keeps two digits."""
    return percent(share, min(1 - math.floor(math.log10(100 * share)), 3) if share and 0 < share < 0.0995 else 0)


def figure_text(listing: Listing, value: float | None) -> str:
    return rate_text(value) if listing.model.schema.classes else mean_text(listing, value)


def share_text(listing: Listing, node: int) -> str:
    """Such as `12% bad`. A label that is a number goes in words, so that it does not run into the share."""
    schema = listing.model.schema
    label = schema.classes[listing.rated_class(node) or 0]
    return f"{rate_text(listing.figures[node])} {'are ' * label[:1].isdigit()}{label}"


def rows_text(listing: Listing, node: int) -> str:
    return counted(int(listing.stats.rows[node]), "row")


def support_text(listing: Listing, node: int, named: bool = False) -> str:
    """The share of its answer; or of the class that is sought, so that any two nodes can be compared."""
    model, rows, figure = listing.model, rows_text(listing, node), listing.figures[node]
    if not listing.classes:
        return rows
    if named or model.seeks_positives:
        return f"{share_text(listing, node)}, {rows}"
    return f"{percent(figure if listing.rated_class(node) == listing.answers[node] else 1 - figure)}, {rows}"


def impurity_text(listing: Listing, node: int) -> str:
    return f"{listing.stats.criterion.name.replace('_', ' ')} {short_number(listing.stats.impurities[node], 3)}"


def tree_notes(listing: Listing) -> list[str]:
    """What a reader of its nodes could not guess."""
    model = listing.model
    if not listing.adds:
        return reading_notes(model)
    return [f"A leaf's figure is added to {sum_text(listing)}."]


def sum_text(listing: Listing) -> str:
    model, schema = listing.model, listing.model.schema
    if schema.classes:
        return f"the {raw_name(model)} of {schema.target.name} = {schema.classes[listing.addition[0]]}"
    return "the logarithm of " * (model.scale == "log") + f"the predicted {schema.target.name}"


def reading_notes(model: Trained) -> list[str]:
    """What a reader of shares and answers could not guess."""
    schema, found = model.schema, []
    if cutoff := model.decision.cutoff:
        positive = class_text(schema, schema.classes[cutoff.positive])
        probability = probability_text(model)
        found.append(f"It answers {positive} from a {probability} of {short_number(100 * cutoff.threshold, 3)}% up.")
    if model.is_reweighted or (model.balances_classes and not cutoff):
        found.append(
            f"Shares are the true ones, but {spell('class_weight', 'balanced')} tilts answers to rare classes."
        )
    figures = "Shares" if schema.classes else f"{model.ensemble.average.capitalize()}s"
    if schema.weight:
        found.append(f"{figures} are weighted by {schema.weight.name}.")
    if model.report.options.increasing or model.report.options.decreasing:
        found.append("The tree's own figures keep to the directions, so some may differ from its training rows'.")
    return found
