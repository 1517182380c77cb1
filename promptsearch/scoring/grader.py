"""Applies a target's evals, and a case's own checks, to an output."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from promptsearch.config.evals import CASE_CHECKS, CASE_RUBRICS, CONTAINS, SEARCHING, EvalConfig
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.json_text import whole_characters
from promptsearch.models.tab import Tab
from promptsearch.scoring.evals.build import build_eval, build_rubric
from promptsearch.scoring.evals.every_reply import ONLY_THE_LAST, checks_form
from promptsearch.scoring.evals.interface import BuiltIn, Eval, Grade, Unfit
from promptsearch.scoring.evals.labels import Labels
from promptsearch.scoring.evals.python import code_of
from promptsearch.scoring.evals.stated_labels import stated_labels
from promptsearch.scoring.task import Output
from promptsearch.target import Target

_READS_TRANSCRIPT = re.compile(r"""(?:Assistant|User)[:"'|)]|(?i:["'](?:assistant|user)[:"']|transcript)""")


class _Step(NamedTuple):
    label: str
    weight: float
    eval: Eval
    config: EvalConfig | None = None


class Grader:
    """Grades outputs. Making one refuses, before any call, each unusable eval and ungradable case."""

    def __init__(self, target: Target, extra: Mapping[str, Eval] | None = None) -> None:
        """Builds the evals. An `extra` one replaces the target's of that label, or is added with weight 1."""
        self._target = target
        seen = (*target.evalset.tuning, *target.evalset.validation)
        # Reasons reach the proposer, so nothing in them may come from the holdout.
        self._labels = Labels(seen)
        self._stated_labels = cache(partial(stated_labels, target))
        self._built: dict[str, BuiltIn] = {}
        self._code_of = cache(partial(code_of, target))

        extra, configs = extra or {}, target.settings.evals
        weights = {config.label: config.weight for config in configs}
        place = f"{target.project.config_path}: targets.{target.name}.evals"
        self._extra = [_Step(label, weights.get(label, 1), each) for label, each in extra.items()]
        self._evals = [(each, self._build(each, place)) for each in configs if each.label not in extra]

        for case in seen:
            self.check(case)
        target.evalset.holdout.check_each(self.check)
        for config, _ in self._evals if "blanks" not in target.settings.intended else ():
            if config.judged and (tag := build_rubric(config, target).empty_tag(target.evalset)):
                raise InputError(
                    f"{place}: `{tag}` in `{config.label}` is empty in every case, or in all but a first row. Fill "
                    "it in. If it is meant to be empty, put it inside an `if`, or set `intended: blanks` on the target."
                )

    async def grade(
        self, output: Output, case: Case, tab: Tab
    ) -> tuple[float, dict[str, Grade], tuple[float, ...]]:
        """The case's score, the grades by label, and the score on each of the case's own checks."""
        if case.awaits_label:
            return 0.0, {}, ()
        steps = self._steps(case)
        if not output.answered:
            # Silence holds no forbidden word, so it would pass every `not-` eval and keep their floors.
            grades = {step.label: Grade(0.0, output.why_unanswered) for step in steps}
            return 0.0, grades, (0.0,) * len(case.checks)
        return await self._apply(steps, output, case, tab)

    async def try_without_judge(self, output: Output, case: Case) -> dict[str, float]:
        """The scores by label of any case's reply, on the evals that want something of it and call no model."""
        steps = [s for s in self._steps(case) if not (s.config and (s.config.judged or s.config.negated))]
        if steps and output.answered:
            # The user's code may well crash on a reply to another case, which it was never meant to get.
            with suppress(InputError):
                _, grades, _ = await self._apply(steps, output, case, Tab(None, ""))
                return {label: grade.score for label, grade in grades.items()}
        return {}

    async def _apply(
        self, steps: Sequence[_Step], output: Output, case: Case, tab: Tab
    ) -> tuple[float, dict[str, Grade], tuple[float, ...]]:
        tab.trace_json = output.trace_json
        graded = [(step, await self._graded(step, output, case, tab)) for step in steps]
        labels = dict.fromkeys(step.label for step, _ in graded)
        grades = {label: _merged([pair for pair in graded if pair[0].label == label]) for label in labels}
        checks = tuple(grade.score for step, grade in graded if step.label in (CASE_CHECKS, CASE_RUBRICS))
        return _weighted(graded), grades, checks

    async def _graded(self, step: _Step, output: Output, case: Case, tab: Tab) -> Grade:
        *earlier, last = [await step.eval.grade(text, case, tab) for text in self._shown(output, step.config)]
        grade = min([*earlier, last])
        grade = grade._replace(reason=whole_characters(grade.reason))
        if grade.score < 1 and output.goodbyes and self._wants_last_reply(output, step.config):
            # "You are welcome" is no answer, or a prompt would gain by saying each answer twice.
            before = output._replace(replies=output.replies[:-1], goodbyes=output.goodbyes - 1)
            if (answer := await self._graded(step, before, case, tab)).score > grade.score:
                return answer
        if grade.score < last.score and step.config and self._checks_form(step.config):
            return Grade(grade.score, f"{ONLY_THE_LAST}: {grade.reason}")
        # Only the user's own code, or a judge of its trace, can have met other cases. Reasons reach the proposer.
        may_quote = step.config is None or step.config.kind == "python" or step.config.trace
        if may_quote and self._target.evalset.holdout.shown_by(grade.reason, case):
            return Grade(grade.score, "the eval's reason is left out, because it quotes a holdout case")
        return grade

    def _shown(self, output: Output, config: EvalConfig | None) -> Sequence[str]:
        """The texts that an eval grades, of which the worst counts. A simulated user's words must pass none."""
        if not output.replies or config is None or config.judged:
            return [output.text]
        if config.replies == "last":
            return output.replies[-1:]
        if config.replies == "each" or self._checks_form(config):
            return output.replies
        replies = "\n".join(output.replies)
        if config.kind == "python":
            return [output.text if _READS_TRANSCRIPT.search(self._code_of(config.files[0])) else replies]
        if _names_a_speaker(config):
            return [output.text]
        whole = replies if config.kind in (*CONTAINS, "regex") else output.replies[-1]
        # What is forbidden is so in every turn, or a prompt would gain by saying it earlier.
        return [whole, *output.replies] if config.negated and not config.extract else [whole]

    def _wants_last_reply(self, output: Output, config: EvalConfig | None) -> bool:
        return bool(config and not config.negated and [*self._shown(output, config)] == [output.replies[-1]])

    def _checks_form(self, config: EvalConfig) -> bool:
        """Whether it holds for every reply without saying so."""
        is_shared = config in self._target.settings.evals
        return not (config.replies or _names_a_speaker(config)) and checks_form(config, is_shared=is_shared)

    def _steps(self, case: Case) -> list[_Step]:
        built_in = (_Step(label, config.weight, each, config) for label, config, each in self._built_in(case))
        return [*built_in, *self._extra]

    def _built_in(self, case: Case) -> list[tuple[str, EvalConfig, BuiltIn]]:
        """The evals that apply to the case, each with its label: the target's, then the case's own."""
        has_only_checks = bool(case.checks) and not case.expected
        applied = []
        for config, built in self._evals:
            if not (config.needs_expected and has_only_checks):
                applied.append((config.label, config, built))
        for check in case.checks:
            label = CASE_RUBRICS if check.judged else CASE_CHECKS
            applied.append((label, check, self._build(check, case.place)))
        return applied

    def check(self, case: Case) -> None:
        """Raises InputError when no output could be graded on the case."""
        if case.awaits_label:
            return
        for _, config, each in self._built_in(case):
            try:
                each.check(case)
            except Unfit as unfit:
                raise InputError(f"{case.place}: `{config.type}` {unfit}") from None
        if any(check.floor is not None for check in case.checks):
            raise InputError(
                f"{case.place}: a `floor` is for a target's eval. Mark the case `must_not_regress`."
            )
        if case.checks and not any(step.weight for step in self._steps(case)):
            raise InputError(f"{case.place}: nothing with a weight grades this case. Give a check a weight.")

    def _build(self, config: EvalConfig, place: str) -> BuiltIn:
        if (key := config.model_dump_json()) not in self._built:
            is_stated = config.kind in SEARCHING and not config.needs_expected
            labels = self._stated_labels() if is_stated else self._labels
            try:
                self._built[key] = build_eval(config, self._target, labels)
            except Unfit as unfit:
                raise InputError(f"{place}: `{config.type}` {unfit}") from None
        return self._built[key]


def _names_a_speaker(config: EvalConfig) -> bool:
    return re.search(r"(Assistant|User)\)?:", f"{config.value} {config.extract}") is not None


def _weighted(graded: Sequence[tuple[_Step, Grade]]) -> float:
    """The weighted mean of the scores, or the plain mean when every weight is 0."""
    if not (weight := math.fsum(step.weight for step, _ in graded)):
        return math.fsum(grade.score for _, grade in graded) / len(graded)
    return math.fsum(step.weight * grade.score for step, grade in graded) / weight


def _merged(graded: Sequence[tuple[_Step, Grade]]) -> Grade:
    """One grade for the steps that share a label, as a case's own checks do."""
    if len(graded) == 1:
        return graded[0][1]
    faults = [grade.reason for _, grade in graded if grade.score < 1]
    return Grade(_weighted(graded), "; ".join(faults) or "correct")
