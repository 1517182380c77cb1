"""Reads a judge's reply. What could mean two scores is not read at all."""

from __future__ import annotations

import re
from typing import Any

from promptsearch.models.provider import Reply
from promptsearch.scoring.evals.interface import Grade, clipped
from promptsearch.scoring.evals.json_text import NotJson, embedded, parse

LONGEST_REASON = 400
_NUMBER = r"\d*\.?\d+"
_SCORE = re.compile(rf"\s*({_NUMBER})(?:\s*(?:/|out of)\s*({_NUMBER}))?\s*")
_STATED = re.compile(
    rf"\bscore(?: is| of)?[ *:=]+({_NUMBER}(?: *(?:/|out of) *{_NUMBER})?)[*.]*[ \t]*$", re.I | re.M
)


def read_verdict(reply: Reply, output: str) -> Grade | None:
    """`output` is what was judged. A verdict that it holds, and the judge only quotes, is not the judge's."""
    try:
        if verdict := _from_json(parse(reply.text)):
            return verdict
    except NotJson:
        pass
    if reply.finish != "stop":
        return None
    planted = {grade.score for grade in _in_text(output)}
    found = _in_text(reply.text)
    scores = {grade.score for grade in found}
    return found[-1] if len(scores) == 1 and not scores & planted and 0 <= found[-1].score <= 1 else None


def _in_text(text: str) -> list[Grade]:
    """Every score that the text states, with those off the scale."""
    objects = [each for each in embedded(text) if isinstance(each, dict)]
    stated = [*({"score": score, "reason": text} for score in _STATED.findall(text)), *objects]
    return [grade for each in stated or [{"score": text}] if (grade := _stated_in(each))]


def _from_json(data: Any) -> Grade | None:
    grade = _stated_in(data) if isinstance(data, dict) else None
    return grade if grade and 0 <= grade.score <= 1 else None


def _stated_in(data: dict[str, Any]) -> Grade | None:
    fields = {key.casefold(): value for key, value in data.items()}
    score = fields.get("score", fields.get("pass"))
    if isinstance(score, str) and (written := _SCORE.fullmatch(score)) and (top := float(written[2] or 1)):
        score = float(written[1]) / top
    if not isinstance(score, int | float) or abs(score) > 1e9:
        return None
    reason = " ".join(str(fields.get("reason") or f"the judge gave {score:g}").split())
    return Grade(float(score), clipped(reason, LONGEST_REASON))
