"""The stored formats: ledger entries, the manifest, a run's files, calibrations and journals."""
