"""Growing and pruning a single tree (CART). Start at learner.py."""
