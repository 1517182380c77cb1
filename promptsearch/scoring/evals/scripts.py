"""Which letters form words between spaces. These are sets for the `regex` package, under its V1 flag."""

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Hangul}]"
"""A word may end at any of these letters: their languages put no space after it, or, in Korean, a particle."""
SPACED = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
