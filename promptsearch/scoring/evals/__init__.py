"""The built-in evals. `interface.py` says what one is; `build.py` makes one from its config."""
