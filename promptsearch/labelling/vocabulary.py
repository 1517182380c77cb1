"""Checks a label before it becomes final: a typing error would make both prompts wrong, and hide a loss."""

import difflib
from collections.abc import Collection
from dataclasses import replace

from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, normalise
from promptsearch.proof.pool.questions import with_label
from promptsearch.scoring.evals.words import has_words
from promptsearch.scoring.grader import Grader
from promptsearch.target import Target


class Vocabulary:
    """The labels that a target's cases may have."""

    def __init__(self, target: Target, said: Collection[str] = (), *, takes_new: bool = False) -> None:
        """A closed set may lack a rare label, so one that the prompt names or a model `said` is taken too."""
        self._target, self._said, self._takes_new = target, said, takes_new
        self._grader = Grader(target)
        self.closed = sorted(target.evalset.labels.values())
        """Empty unless the answers are a closed set."""

    def checked(self, label: str, case: Case, place: str) -> str:
        """The label as the evalset spells it. Raises InputError for one that looks like a slip."""
        labelled = replace(with_label(case, label, self._target), place=place)
        self._grader.check(labelled)
        if not self.closed or label in self.closed:
            return label
        if written := self._target.evalset.labels.get(labelled.label or ""):
            return written
        is_list = label.startswith("[") or any(each.kind == "label-set" for each in self._target.evals)
        is_named = has_words(self._target.live.content, label) and not self._is_part_of_one(label)
        if self._takes_new or is_list or is_named or label in self._said:
            return label
        nearest = difflib.get_close_matches(label, self.closed, n=1)
        cure = f'Did you mean "{nearest[0]}"? If not,' if nearest else "Correct it, or"
        raise InputError(f'{place}: no case has the label "{label[:80]}". {cure} pass --new-labels.')

    def _is_part_of_one(self, label: str) -> bool:
        return any(normalise(label) in normalise(each) for each in self.closed)
