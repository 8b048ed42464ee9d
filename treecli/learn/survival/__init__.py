"""Fitting any learner to a time to an event. Start at learner.py."""
