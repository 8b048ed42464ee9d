"""A model, and perhaps some rows, to plain results."""
