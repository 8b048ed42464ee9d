"""Gradient boosting. Start at learner.py."""
