"""Building, reducing and scoring graphs."""
