"""What was learned: an ensemble of trees, how to read rows for it, and the file that holds it."""
