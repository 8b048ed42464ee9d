"""Reading delimited text in any dialect. Start at reader.py."""
