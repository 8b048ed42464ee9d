"""The loops of an additive model: boosting tables of effects, ranking pairs, and merging cells into steps."""
