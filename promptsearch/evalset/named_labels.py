"""Tells whether a prompt names the labels that its cases expect."""

import re
import unicodedata
from collections.abc import Collection

_SPACED = r"[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
"""A digit, or a letter of a script that puts spaces around its words."""
_BULLET = re.compile(r"(?m)^\s*[-*] ")
_JOINT = re.compile(r"(?<=\w)[ _-]+(?=\w)")


def names_labels(prompt: str, labels: Collection[str], *, as_written: bool = False) -> bool:
    """Whether the prompt names at least half of the labels."""
    return 2 * sum(names_label(prompt, label, as_written=as_written) for label in labels) >= len(labels)


def names_label(text: str, label: str, *, as_written: bool = False) -> bool:
    """Whether the label stands in the text by itself. Unless `as_written`, `Late parcel` names `late_parcel`."""
    text, label = (unicodedata.normalize("NFKC", each) for each in (text, label))
    if not as_written:
        text, label = text.casefold(), label.casefold()
    parts = [label] if as_written else _JOINT.split(label)
    if not label or not all(part in text for part in parts):
        return False
    # 4 is not in 14 or 4.5, and `fee` is not in `late_fee`.
    before = rf"(?<!{_SPACED})(?<!{_SPACED}_)(?<!\d[.,](?=\d))" if re.match(rf"{_SPACED}|-", label) else ""
    after = rf"(?!_?{_SPACED}|(?<=\d)[.,]\d)" if re.match(_SPACED, label[-1]) else ""
    if not re.search(r"\w", label):
        text, before, after = _BULLET.sub("", text), r"""(?<![^\s"'`(])""", r"(?!\w)"
    return re.search(before + r"[\s_-]+".join(map(re.escape, parts)) + after, text) is not None
