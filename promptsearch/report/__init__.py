"""Showing a run: its folder of records, its progress, and its outcome."""
