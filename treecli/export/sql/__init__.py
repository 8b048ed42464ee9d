"""One query that cleans each column once, and then asks the trees. Start at `query.py`."""
