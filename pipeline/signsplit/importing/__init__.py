"""Turns the files that users hold into the input table."""
