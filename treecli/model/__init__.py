"""What was learned: trees, their questions, and the file that holds them."""
