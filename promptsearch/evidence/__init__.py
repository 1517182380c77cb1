"""What a claim rests on: constraints, statistics, the decision, and the stored formats. All pure."""
