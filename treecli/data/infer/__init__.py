"""Deciding from the training table what each column holds, and whether it is a feature. Start at features.py."""
