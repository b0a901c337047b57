"""The HTML report of a published run."""
