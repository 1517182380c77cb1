"""The verifier's checks. Each yields the faults that it finds, and passes when it yields none."""
