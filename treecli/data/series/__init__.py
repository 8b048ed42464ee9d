"""From a table to time series on an even grid, ready to forecast."""
