"""Writing result tables, and reading them back."""
