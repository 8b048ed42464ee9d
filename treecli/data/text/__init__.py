"""Free text: telling it from names and codes, choosing its terms, and finding them in rows. Start at vocabulary.py."""
