"""Telling a table's header and rows from the titles, units, footers and totals round them, in text or on a sheet."""
