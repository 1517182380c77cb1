"""Scoring a prompt on a case: getting the output, and grading it."""
