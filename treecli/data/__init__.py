"""From a table of cells to a schema and a Dataset."""
