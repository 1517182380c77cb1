"""Promoting a candidate: its pull request's text, its annotation, and the checks that it must pass."""
