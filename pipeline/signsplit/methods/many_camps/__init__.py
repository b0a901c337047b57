"""More than two camps: correlation clustering, multicut and max-k-cut."""
