"""Calling models: the providers, and the gateway that retries, meters and journals every call."""
