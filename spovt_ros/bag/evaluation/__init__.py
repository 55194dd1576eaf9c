"""Scores the results of a replay, and writes the reports."""
