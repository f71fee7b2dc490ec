"""Importing rosters from a spreadsheet."""
