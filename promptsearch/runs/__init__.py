"""A run's folder, and the log of finished runs."""
