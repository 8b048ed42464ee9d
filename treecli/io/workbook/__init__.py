"""Excel and OpenDocument workbooks. Each format gives sheets of filled cells, and the table is found among those."""
