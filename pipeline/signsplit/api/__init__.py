"""The Python calls, which solve one graph that is already in memory."""
