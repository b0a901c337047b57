"""Null samples and triangles."""
