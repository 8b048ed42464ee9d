"""What is said of one node, as plain strings that listings and pictures both use."""

import math

from treecli.analysis.listing import Listing
from treecli.words import counted, percent, short_number


def answer_text(listing: Listing, node: int) -> str:
    prediction = listing.prediction(node)
    return prediction if isinstance(prediction, str) else short_number(prediction, _digits(listing))


def _digits(listing: Listing) -> int:
    """Enough to tell predictions apart when they share a large offset."""
    mean, spread = abs(float(listing.stats.predictions[0])), float(listing.stats.impurities[0]) ** 0.5
    return 4 if not spread or mean <= spread else min(4 + int(math.log10(mean) - math.log10(spread)), 15)


def support_text(listing: Listing, node: int, with_confidence: bool = True) -> str:
    rows = counted(int(listing.stats.rows[node]), "row")
    if with_confidence and listing.model.schema.classes:
        return f"{percent(listing.stats.confidences[node])}, {rows}"
    return rows


def impurity_text(listing: Listing, node: int) -> str:
    return f"{listing.stats.criterion.name.replace('_', ' ')} {short_number(listing.stats.impurities[node], 3)}"
