"""What is said of one node, as plain strings that listings and pictures both use."""

from treecli.analysis.listing import Listing
from treecli.common.messages import counted, percent, rate_text, short_number, spell
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.classification_wording import class_text, probability_text
from treecli.views.descriptions import predicted_text, raw_name


def answer_text(listing: Listing, node: int) -> str:
    return value_text(listing, float(listing.answers[node]))


def value_text(listing: Listing, answer: float) -> str:
    """What a leaf with this answer says; or in a boosted tree, what it adds."""
    if listing.adds:
        return "+" * (answer >= 0) + short_number(answer, 3)
    return task_of(listing.model.schema).wording.leaf(listing.model, listing.stats, answer)


def mean_label(listing: Listing, node: int) -> str:
    if listing.adds:
        return f"adds {answer_text(listing, node)}"
    return f"{figure_heading(listing.model)} {figure_text(listing, float(listing.answers[node]))}"


def figure_heading(model: Trained) -> str:
    return task_of(model.schema).wording.figure_heading(model)


def number_support(listing: Listing, node: int) -> list[str]:
    if listing.adds:
        return [rows_text(listing, node)]
    return task_of(listing.model.schema).wording.support(listing.model, listing.stats, node)


def figure_text(listing: Listing, value: float | None) -> str:
    return task_of(listing.model.schema).wording.figure(listing.model, listing.stats, value)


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
        return ", ".join(number_support(listing, node))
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
    others = ["It also has a figure for each other class, which is not shown."] * (listing.tree.leaves.width > 1)
    return [f"A leaf's figure is added to {sum_text(listing)}.", *others]


def sum_text(listing: Listing) -> str:
    model, schema = listing.model, listing.model.schema
    if schema.classes:
        return f"the {raw_name(model)} of {schema.target.name} = {schema.classes[listing.addition[0]]}"
    return "the logarithm of " * (model.scale == "log") + predicted_text(model)


def reading_notes(model: Trained) -> list[str]:
    """What a reader of shares and answers could not guess."""
    schema, found = model.schema, task_of(model.schema).wording.notes(model)
    if cutoff := model.decision.cutoff:
        positive = class_text(schema, schema.classes[cutoff.positive])
        probability = probability_text(model)
        found.append(f"It answers {positive} from a {probability} of {short_number(100 * cutoff.threshold, 3)}% up.")
    if model.is_reweighted or (model.balances_classes and not cutoff):
        found.append(
            f"Shares are the true ones, but {spell('class_weight', 'balanced')} tilts answers to rare classes."
        )
    figures = "Shares" if schema.classes else f"{figure_heading(model).capitalize()}s"
    if schema.weight:
        found.append(f"{figures} are weighted by {schema.weight.name}.")
    if model.report.options.increasing or model.report.options.decreasing:
        found.append("The tree's own figures keep to the directions, so some may differ from its training rows'.")
    return found
