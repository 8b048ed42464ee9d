"""Results as lines of Rich text."""
