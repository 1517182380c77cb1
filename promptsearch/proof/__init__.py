"""Opening the holdout: the only package that may see its cases, and only once the ledger says so."""
