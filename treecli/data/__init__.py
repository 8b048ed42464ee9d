"""From a file or DataFrame to a table, and from a table to a schema and arrays."""
