"""Trees as flat arrays, and the statistics that follow from them. Start at tree.py."""
