"""The Python API: the search of `run`, with no git, config file or ledger. `optimize.py` tells the story."""
