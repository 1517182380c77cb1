"""Makes an eval from its config."""

import posixpath
import re
from collections.abc import Callable

from promptsearch import yaml_document
from promptsearch.config.evals import CONTAINS, FILE, EvalConfig
from promptsearch.config.project import Project
from promptsearch.evalset.case import Case
from promptsearch.evalset.images import LONGEST_PATH
from promptsearch.files import read_text
from promptsearch.json_text import NotJson, parse
from promptsearch.models.tab import Tab
from promptsearch.prompt.template import TemplateEngine
from promptsearch.scoring.evals.extraction import answer_in, with_bare_answers
from promptsearch.scoring.evals.fault_finders import rewarded_fault
from promptsearch.scoring.evals.interface import BuiltIn, Grade, NoAnswer, Unfit, clipped
from promptsearch.scoring.evals.json_match import JsonMatch
from promptsearch.scoring.evals.label_set import LabelSet
from promptsearch.scoring.evals.labels import Labels
from promptsearch.scoring.evals.numeric import Numeric
from promptsearch.scoring.evals.python import PythonEval
from promptsearch.scoring.evals.rubric import Rubric
from promptsearch.scoring.evals.text import Contains, EditDistance, Equals, Regex, RougeL, StartsWith, TokenF1
from promptsearch.scoring.evals.tool_call import ToolCallMatch
from promptsearch.target import Target

_COMPARISONS: dict[str, Callable[[EvalConfig, Labels, TemplateEngine], BuiltIn]] = {
    "equals": Equals,
    **dict.fromkeys(CONTAINS, Contains),
    "starts-with": StartsWith,
    "regex": Regex,
    "json-match": JsonMatch,
    "label-set": LabelSet,
    "numeric": Numeric,
    "token-f1": TokenF1,
    "rouge-l": RougeL,
    "levenshtein": EditDistance,
}


def build_eval(config: EvalConfig, target: Target, labels: Labels) -> BuiltIn:
    """Makes the eval that a config describes. Raises Unfit for a value that cannot be used."""
    if config.kind == "equals" and config.needs_expected and target.settings.evalset.lists == "set":
        # A set has no order, and `equals` would hold the order of its JSON list against an output.
        as_sets = config.type.replace("equals", "label-set")
        config = config.model_copy(update={"type": as_sets, "threshold": 1})
    if config.extract and config.needs_expected:
        seen = (*target.evalset.tuning, *target.evalset.validation)
        labels = Labels(with_bare_answers(case, config.extract) for case in seen)
    plain = _plain(config, target, labels)
    reads_trace = plain.reads_trace if isinstance(plain, PythonEval) else config.trace
    if reads_trace and not target.settings.application:
        raise Unfit("reads a trace, which only an `application` returns. Remove `trace` from the eval.")
    return _Adjusted(plain, config)


def _plain(config: EvalConfig, target: Target, labels: Labels) -> BuiltIn:
    if config.kind == "python":
        return PythonEval.of(target, config.function)
    if config.judged:
        _check_direction(_with_value(config, target), target)
        return build_rubric(config, target)
    config = _with_value(config, target)
    if config.kind == "tool-call":
        return ToolCallMatch(config, labels, target)
    if config.kind in _COMPARISONS:
        return _COMPARISONS[config.kind](config, labels, target.prompt.engine)

    from promptsearch.scoring.evals.json_schema import IsJson  # jsonschema is slow to import

    return IsJson(config)


def build_rubric(config: EvalConfig, target: Target) -> Rubric:
    """Makes a judged eval, without its `extract`, `threshold` and `not-`."""
    scenario = ("persona", "goal") if target.settings.conversation else ()
    return Rubric(
        _with_value(config, target),
        {*target.live.variables, *scenario},
        target.prompt.engine,
        may_be_blind="blind_judge" in target.settings.intended,
    )


def _check_direction(config: EvalConfig, target: Target) -> None:
    """A judge never sees the prompt, so it cannot know that a yes is the fault."""
    if config.is_goal and (fault := rewarded_fault(str(config.value), target.live.content)):
        raise Unfit(
            f'gives its full score for a fault, or for what the prompt forbids: "{clipped(fault)}". Make its type '
            "`not-llm-rubric`, or write what a good reply does, as a statement."
        )


def _with_value(config: EvalConfig, target: Target) -> EvalConfig:
    if config.files:
        return config.model_copy(update={"value": _read_value(target.project, config.files[0])})
    if _means_a_file(config, target):
        raise Unfit(
            f"has a file's name as its value, and the file would not be read. Put `{FILE}` before it. If only the "
            "name is meant, put it between `{% raw %}` and `{% endraw %}`."
        )
    return config


def _means_a_file(config: EvalConfig, target: Target) -> bool:
    """Whether the value names a file of the repository, other than one that a reply may cite."""
    name, project = str(config.value).strip(), target.project
    if (
        not re.fullmatch(r"[^\n\0]+\.[A-Za-z]\w{0,7}", name)
        or len(name.encode(errors="replace")) > LONGEST_PATH
    ):
        return False
    if not project.tree.size(project.path(name)):
        return False
    is_own = config not in target.settings.evals
    is_one_text = config.kind in ("equals", "contains", "icontains", "starts-with", "regex")
    return config.judged or not (
        posixpath.basename(name) in target.live.content
        or (is_one_text and (is_own or target.settings.application))
        or (is_own and config.type in (*CONTAINS, "label-set"))
    )


def _read_value(project: Project, file: str) -> object:
    path = project.path(file)
    if not (text := read_text(project.tree, path).strip()):
        raise Unfit(f"reads {path}, which is empty. Fill it in.")
    if path.endswith((".yaml", ".yml")) and (node := yaml_document.compose(text, path)):
        return yaml_document.construct(node, path)
    try:
        return parse(text) if path.endswith(".json") else text
    except NotJson as fault:
        raise Unfit(f"reads {path}, which is {fault}. Correct it.") from None


class _Adjusted:
    """Applies `extract` before an eval, and `threshold` and then `not-` after it."""

    def __init__(self, plain: BuiltIn, config: EvalConfig) -> None:
        self._plain = plain
        self._extract = config.extract
        self._negated = config.negated
        self._least = None if config.kind == "levenshtein" else config.threshold

    def check(self, case: Case) -> None:
        self._plain.check(with_bare_answers(case, self._extract) if self._extract else case)

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        try:
            if self._extract:
                output, case = answer_in(output, self._extract, case), with_bare_answers(case, self._extract)
            score, reason = await self._plain.grade(output, case, tab)
        except NoAnswer as lack:
            return Grade(0.0, str(lack))
        if self._least is not None:
            score = float(round(score, 9) >= self._least)
        if self._negated:
            return Grade(1 - score, f"not allowed: {reason}" if score else "correct")
        return Grade(score, reason)
