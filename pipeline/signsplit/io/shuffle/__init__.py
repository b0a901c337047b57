"""Bringing each graph's rows together."""
