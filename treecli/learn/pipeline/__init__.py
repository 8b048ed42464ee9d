"""The steps of a fit, each in a file. Start at fit.py."""
