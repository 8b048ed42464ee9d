"""Finding one column's best split at one node. Start at routes.py."""
