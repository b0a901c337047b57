"""Lower bounds on frustration, and proofs that a partition is optimal."""
