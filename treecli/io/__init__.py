"""From bytes or a DataFrame to a table of cells, and how a cell spells a number, a date or nothing."""
