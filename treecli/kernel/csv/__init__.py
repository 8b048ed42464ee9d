"""The inner loops of reading delimited text."""
