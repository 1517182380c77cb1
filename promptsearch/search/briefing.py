"""How a trial did on tuning cases, written out for the proposer."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from promptsearch.evalset.case import Case
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.evals.labels import Labels
from promptsearch.scoring.result import ScoredCase, eval_means
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.intervals import mean
from promptsearch.terminal import percent
from promptsearch.variant import Variant

LONGEST_EXCERPT, SHORTEST_EXCERPT, ALL_EXCERPTS = 1500, 400, 7000
"""In characters. A few cases are shown nearly whole, and many share the room of a few pages."""
MOST_LABELS = 40
"""The counts of more would be a long list of ones and zeros."""
STOCK_SHARE, LONGEST_STOCK_ANSWER = 0.2, 40
"""A short answer to so many cases of an open task, such as `{}`, says that there was nothing to find."""
BROKEN_SHOWN = 3
"""Enough to see what kind of case a change broke."""


class Briefing:
    """Words results. It is given tuning cases only, so no other can reach the proposer through it."""

    def __init__(self, tuning: Sequence[Case]) -> None:
        self._tuning = tuning
        answers = {answer.strip() for case in tuning for answer in case.expected}
        self._labels = {answer.casefold(): answer for answer in sorted(answers)} if Labels(tuning) else {}
        self._wants_json = bool(answers) and all(
            each.startswith(("{", "[")) and _is_json(each) for each in answers
        )

    def overview(self, trial: SeedTrial) -> str:
        """Gives the score, and the counts of what was answered against what was wanted."""
        cases = [case for case in self._tuning if case in trial.results]
        if not cases:
            return ""
        lines = [f"On {len(cases)} cases the task model scores {percent(mean(trial.scores(cases)))}."]
        if len(evals := eval_means([_worst(trial, case) for case in cases])) > 1:
            lines.append("By eval: " + ", ".join(f"{name} {percent(score)}" for name, score in evals.items()))
        if malformed := self._malformed(trial, cases):
            lines.append(f"{malformed} of its outputs are {self._format_fault}.")
        return "\n".join([*lines, *self._counts(trial, cases), *self._stock_answer(cases)])

    def cases(self, trial: SeedTrial, cases: Sequence[Case]) -> list[str]:
        """Shows each kind of failure once with all its inputs, and then the successes."""
        length = max(SHORTEST_EXCERPT, min(LONGEST_EXCERPT, ALL_EXCERPTS // max(1, len(cases))))
        failures = self._grouped(trial, [case for case in cases if trial.score(case) < 1], length)
        successes = self._grouped(trial, [case for case in cases if trial.score(case) == 1], length)
        return [
            "\n".join([heading, *shown])
            for heading, shown in (("It fell short on these:", failures), ("It got these right:", successes))
            if shown
        ]

    def solved(self, trial: SeedTrial, cases: Sequence[Case]) -> str:
        """Shows cases with their expected answers alone."""
        pairs = [
            (_field("Input", question_of(case, trial.variant), LONGEST_EXCERPT), _expected(case))
            for case in cases
        ]
        return "\n".join(["More cases of the task:", *_by_outcome(pairs)]) if cases else ""

    def broken(self, child: SeedTrial, parent: SeedTrial) -> list[Case]:
        """Finds the cases that a change made worse, first those that must not regress."""
        cases = [case for case in self._common(child, parent) if child.score(case) < parent.score(case)]
        return sorted(
            cases, key=lambda case: (not case.must_not_regress, child.score(case) - parent.score(case))
        )

    def damage(self, child: SeedTrial, parent: SeedTrial) -> str:
        """Says what a change fixed and broke, and above all whether it broke the format."""
        cases, broken = self._common(child, parent), self.broken(child, parent)
        fixed = sum(child.score(case) > parent.score(case) for case in cases)
        said = f"Of {len(cases)} cases it fixed {fixed} and broke {len(broken)}."
        now, before = self._malformed(child, cases), self._malformed(parent, cases)
        if now > before + 1:
            said += f" IT BROKE THE FORMAT: {now} outputs were {self._format_fault}, against {before} before."
        shown = self._grouped(child, broken[:BROKEN_SHOWN], SHORTEST_EXCERPT)
        return "\n".join([f"{said} It broke, for instance:", *shown]) if shown else said

    def is_wanted(self, output: str) -> bool:
        """Whether an output has the form of the expected answers."""
        if self._labels:
            return output.strip().casefold() in self._labels
        return _is_json(output) if self._wants_json else bool(output.strip())

    @property
    def _format_fault(self) -> str:
        if self._labels:
            return "not just one of the expected answers"
        return "not just JSON" if self._wants_json else "empty, refused or cut off"

    def _malformed(self, trial: SeedTrial, cases: Sequence[Case]) -> int:
        outputs = (_worst(trial, case).output for case in cases if trial.score(case) < 1)
        return sum(bool(output.note) or not self.is_wanted(output.text) for output in outputs)

    def _common(self, child: SeedTrial, parent: SeedTrial) -> list[Case]:
        return [case for case in self._tuning if case in child.results and case in parent.results]

    def _counts(self, trial: SeedTrial, cases: Sequence[Case]) -> list[str]:
        if not 0 < len(self._labels) <= MOST_LABELS:
            return []
        labelled = [case for case in cases if case.expected]
        wanted = Counter(case.expected[0].strip().casefold() for case in labelled)
        right = Counter(case.expected[0].strip().casefold() for case in labelled if trial.score(case) == 1)
        given = Counter(_worst(trial, case).output.text.strip().casefold() for case in cases)
        rows = (f"{label}: {wanted[key]}, {right[key]}, {given[key]}" for key, label in self._labels.items())
        return ["For each answer, the times that it was wanted, was got right, and was given:", *rows]

    def _stock_answer(self, cases: Sequence[Case]) -> list[str]:
        """A small model would rather make something up than give it, unless it is the last thing that it read."""
        answers = Counter(case.expected[0].strip() for case in cases if case.expected)
        if self._labels or not answers:
            return []
        answer, count = answers.most_common(1)[0]
        if count < max(2, STOCK_SHARE * len(cases)) or not 0 < len(answer) <= LONGEST_STOCK_ANSWER:
            return []
        return [
            f"{count} of them expect {answer} alone. So end the last paragraph by saying when that is the whole "
            "reply, and then write it by itself on the last line."
        ]

    def _grouped(self, trial: SeedTrial, cases: Sequence[Case], length: int) -> list[str]:
        return _by_outcome(
            (
                _field("Input", question_of(case, trial.variant), length),
                _outcome(case, _worst(trial, case), length),
            )
            for case in cases
        )


def size_of(case: Case, trial: SeedTrial, *, is_solved: bool = False) -> int:
    """Estimates the characters that showing a case takes, with the trial's result or only its expected answer."""
    outcome = _expected(case) if is_solved else _outcome(case, _worst(trial, case), LONGEST_EXCERPT)
    return min(len(question_of(case, trial.variant)), LONGEST_EXCERPT) + len(outcome)


def excerpt(text: str, length: int = LONGEST_EXCERPT) -> str:
    """Keeps the start and the end, where a question or a conclusion usually stands."""
    if len(text) <= length:
        return text
    return f"{text[: length * 2 // 3]} [... {len(text) - length:,} characters left out ...] {text[-length // 3 :]}"


def _by_outcome(cases: Iterable[tuple[str, str]]) -> list[str]:
    """Writes the inputs that have the same outcome as one case."""
    groups: dict[str, list[str]] = defaultdict(list)
    for question, outcome in cases:
        groups[outcome].append(question)
    return ["\n".join(["<case>", *inputs, outcome, "</case>"]) for outcome, inputs in groups.items()]


def _expected(case: Case) -> str:
    return _field("Expected", " | ".join(case.expected), LONGEST_EXCERPT)


def question_of(case: Case, variant: Variant) -> str:
    """The case as the first text shows it, and then the columns that only the other texts use."""
    others = sorted((variant.variables - variant.prompt.variables) & case.variables.keys())
    shown = variant.prompt.question(case.variables)
    values = {name: as_text(case.variables[name]) for name in others}
    return "\n".join([shown, *(f"{name}: {value}" for name, value in values.items() if value != shown)])


def _outcome(case: Case, result: ScoredCase, length: int) -> str:
    fields = {"Trace": result.output.trace, "Output": result.output.text or "(empty)"}
    if result.score < 1:
        if not all(f'"{answer}"' in result.reason for answer in case.expected):
            fields["Expected"] = " | ".join(case.expected)
        fields["Feedback" if result.score == 0 else f"Feedback (score {result.score:.2f} of 1)"] = (
            result.reason
        )
        if case.must_not_regress:
            fields["Note"] = "this case must never get worse"
    return "\n".join(_field(name, text, length) for name, text in fields.items() if text)


def _field(name: str, text: str, length: int) -> str:
    return f"{name}: {excerpt(text, length).replace('</case>', '</ case>')}"


def _worst(trial: SeedTrial, case: Case) -> ScoredCase:
    return min(trial.results[case], key=lambda each: each.score)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
