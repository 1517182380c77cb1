"""The append-only log of scorings."""
