"""Parsing a cell's text as a number, date, time or missing value."""
