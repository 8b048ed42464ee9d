"""Gradient boosting on binned columns. Start reading at booster.py."""
