"""Sending rows through finished trees, to predict or to explain. Start at traversal.py."""
