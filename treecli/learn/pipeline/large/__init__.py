"""The steps of a fit whose table does not fit in memory. Start reading at fit.py."""
