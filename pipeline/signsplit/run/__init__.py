"""The stages of a run, as plain functions over an executor."""
