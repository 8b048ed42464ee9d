"""The loops of a fit whose rows are in blocks on disk. Every sum is of whole numbers, so their order cannot matter."""
