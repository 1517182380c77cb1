"""`search.yaml`: its keys, a module per section, and how it is read."""
