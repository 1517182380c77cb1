"""`promptsearch history`: whether the programme pays, from the ledger, the runs log, git and the forge."""
