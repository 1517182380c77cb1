"""Searches on a real model, by promptsearch and its rivals, with calls and dollars counted alike."""
