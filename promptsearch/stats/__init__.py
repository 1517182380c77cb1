"""Intervals, power and the decision. All pure."""
