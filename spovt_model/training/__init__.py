"""Training: one loop for all three networks."""
