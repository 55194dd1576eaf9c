"""Shapes to learn from, and simulated sensors that look at them."""
