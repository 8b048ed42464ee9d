"""The HTML report on a model. Start at report.py."""
