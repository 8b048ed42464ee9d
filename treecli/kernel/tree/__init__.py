"""Growing one exact tree, and pruning it. Start at builder.py."""
