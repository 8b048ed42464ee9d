"""Looking for what would mislead in a training table: copied rows, sentinel values, rows of sums and the like."""
