"""Reading a table that is too large for memory, in passes. No result depends on how its rows are shared out."""
