"""Content digests that are equal on every machine."""

import hashlib
import json

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def digest_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def digest_data(data: object) -> str:
    """The digest of JSON data, whatever the order of its keys."""
    return digest_text(_CANONICAL.encode(data))
