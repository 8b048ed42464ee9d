"""Features that are computed from a column, such as a date's month. Start at base.py."""
