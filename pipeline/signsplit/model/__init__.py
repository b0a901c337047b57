"""Plain data: graphs, settings, solutions and errors."""
