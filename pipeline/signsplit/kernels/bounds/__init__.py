"""Lower bounds for two camps."""
