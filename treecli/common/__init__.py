"""Helpers that know nothing of trees or tables. Every other package may import these, and they import none of it."""
