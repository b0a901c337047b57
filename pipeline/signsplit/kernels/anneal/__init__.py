"""Searching for two camps."""
