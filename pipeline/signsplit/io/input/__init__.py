"""Finding, checking and reading the edges that a run is given."""
