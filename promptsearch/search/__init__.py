"""The search: a harness that owns budget, constraints and records, and algorithms that only propose."""
