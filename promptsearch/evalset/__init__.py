"""Evalsets: reading cases, splitting them, and keeping the holdout sealed."""
