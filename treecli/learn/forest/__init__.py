"""Random forests. Start at learner.py."""
