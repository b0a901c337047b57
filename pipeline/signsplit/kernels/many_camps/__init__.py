"""Compiled loops for more than two camps."""
