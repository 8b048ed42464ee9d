"""Which rows train a model, which choose its settings, and which score it. Start at nested_split.py."""
