"""Lower bounds from frustrated cycles, for any number of camps."""
