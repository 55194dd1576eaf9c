"""Scoring a model through its public calls."""
