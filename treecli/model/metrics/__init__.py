"""Measuring a model's outputs against labelled rows."""
