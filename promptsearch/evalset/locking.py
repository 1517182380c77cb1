"""Locks a text with a case's input, so that the ledger can keep it and only who has that input can read it."""

import base64
import hashlib

from promptsearch.digests import digest_text
from promptsearch.evalset.case import Case


def key_of(case: Case) -> str:
    """The case's key to its locked texts. It is stored nowhere, and no stored hash leads to it."""
    return digest_text(f"lock:{case.input}")


def lock(text: str, key: str, slot: str) -> str:
    """Locks `text`. No two texts may be stored under one `slot`."""
    return base64.b64encode(_masked(text.encode(errors="replace"), key, slot)).decode()


def unlock(locked: str, key: str, slot: str) -> str:
    return _masked(base64.b64decode(locked), key, slot).decode(errors="replace")


def _masked(data: bytes, key: str, slot: str) -> bytes:
    mask = hashlib.shake_256(f"{key}/{slot}".encode()).digest(len(data))
    return bytes(byte ^ other for byte, other in zip(data, mask, strict=True))
