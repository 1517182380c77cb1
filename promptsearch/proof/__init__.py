"""Chooses among finalists, opens the holdout and gives the verdict. `prove.py` tells the story."""
