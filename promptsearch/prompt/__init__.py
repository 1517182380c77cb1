"""Prompts: their files, templates, blocks and length. Nothing here calls a model."""
