"""Prompts that are one string in a file of another kind. Such a file is parsed, and never run."""
