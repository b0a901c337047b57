"""The Python calls, which solve graphs that are already in memory."""
