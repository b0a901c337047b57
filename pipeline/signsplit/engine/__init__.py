"""One way from a problem to a result, for the Python calls and for runs."""
