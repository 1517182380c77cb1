"""Stores runs and reads them back: a run's folder, the runs log, and what became of each proposal."""
