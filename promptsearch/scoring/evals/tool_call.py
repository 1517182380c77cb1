"""`tool-call`: whether the right tools were called, in any order, with the right arguments."""

import contextlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from promptsearch.config.evals import EvalConfig
from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab
from promptsearch.prompt.calls import ToolCall, calls_in, calls_made
from promptsearch.prompt.tools import Tool, read_tools
from promptsearch.scoring.evals.interface import Grade, Unfit, clipped
from promptsearch.scoring.evals.json_match import MOST_NAMED, JsonMatch
from promptsearch.scoring.evals.labels import Labels
from promptsearch.scoring.evals.tool_schema import Schema, faults, with_types, without_defaults
from promptsearch.scoring.evals.words import folded
from promptsearch.scoring.sending import tools_for
from promptsearch.target import Target

MOST_CALLS = 200
"""Each is compared with each expected one. A model that makes more is in a loop."""


class ToolCallMatch(JsonMatch):
    def __init__(self, config: EvalConfig, labels: Labels, target: Target) -> None:
        super().__init__(config, labels, target.prompt.engine)
        self._target = target
        self._schemas = schemas_of(target)

    def check(self, case: Case) -> None:
        # An application may add arguments of its own to the model's.
        schemas = {} if self._target.settings.application else self._schemas(case)
        for calls in map(calls_in, self.wanted(case)):
            if calls is None or not all(call.is_complete or call.arguments is None for call in calls):
                raise Unfit(
                    'needs an expected answer such as {"name": "get_weather", "arguments": {"city": "Oslo"}}, '
                    "a list of those, or [] for no call."
                )
            for call in _typed(calls, schemas):
                schema = schemas.get(call.name, {}) if call.is_complete else {}
                if fault := next(faults(call.values, schema, schema), None):
                    raise Unfit(
                        f"expects a call that breaks its tool's schema: it has {fault}. A prompt would gain by making "
                        "invalid calls. Correct the expected call, or the schema."
                    )

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        schemas = self._schemas(case)

        def plain(calls: Iterable[ToolCall]) -> list[ToolCall]:
            return [
                ToolCall.of(call.name, without_defaults(call.values, schema, schema))
                if call.is_complete and (schema := schemas.get(call.name))
                else call
                for call in calls
            ]

        made = plain(calls_made(folded(output.strip())))
        expected = (_typed(calls_in(folded(answer)) or (), schemas) for answer in self.wanted(case))
        grades = (self._match(plain(calls), made) for calls in expected)
        return max(grades, key=lambda grade: grade.score)

    def _match(self, expected: Sequence[ToolCall], made: Sequence[ToolCall]) -> Grade:
        if not expected and not made:
            return Grade(1.0, "no tool was called")
        grades, missing, extra = self._paired(expected, made[:MOST_CALLS])
        wrong = [grade.reason for grade in grades if grade.score < 1]
        if missing and extra:
            wrong.append(f"called {_names(extra)} instead of {_names(missing)}")
        elif missing:
            wrong.append(f"did not call {_names(missing)}")
        elif extra:
            wrong.append(f"called {_names(extra)}" + (" too" if expected else ", and no call was expected"))
        score = sum(grade.score for grade in grades) / max(len(expected), len(made))
        return Grade(score, "; ".join(wrong) or "every call matches")

    def _paired(
        self, expected: Sequence[ToolCall], made: Sequence[ToolCall]
    ) -> tuple[list[Grade], list[ToolCall], list[ToolCall]]:
        """Pairs calls of the same tool, the most alike first. Returns their grades, and each side's rest."""
        # Sorted, so that their order decides no tie. One that takes any arguments is the last to choose.
        missing = dict(enumerate(sorted(expected, key=lambda call: (call.arguments is None, str(call[:2])))))
        extra = dict(enumerate(sorted(made, key=lambda call: str(call[:2]))))
        pairs = [
            (self._grade(wanted, call), one, other)
            for one, wanted in missing.items()
            for other, call in extra.items()
            if call.name == wanted.name
        ]
        grades = []
        for grade, one, other in sorted(pairs, key=lambda pair: -pair[0].score):
            if one in missing and other in extra:
                grades.append(grade)
                del missing[one], extra[other]
        return grades, list(missing.values()), list(extra.values())

    def _grade(self, wanted: ToolCall, call: ToolCall) -> Grade:
        """The share of fields that are right, where the tool's name counts as one."""
        if wanted.arguments is None:
            return Grade(1.0, "the tool matches")
        if not call.is_complete:
            return Grade(0.0, f"{clipped(call.name)}: its arguments are not a JSON object")
        score, reason = self.compare(*(json.dumps({**each.values, "": each.name}) for each in (call, wanted)))
        return Grade(score, f"{clipped(call.name)}: {reason}")


def schemas_of(target: Target) -> Callable[[Case], dict[str, Schema]]:
    """Gives the parameters of each tool that a case is sent with."""
    in_options: tuple[Tool, ...] = ()
    if not target.settings.application and (model := target.models.task):
        with contextlib.suppress(ValueError):  # There may be none, or a provider's own.
            in_options = read_tools(model.options.get("tools"))
    return lambda case: {tool.name: _parameters(tool) for tool in tools_for(target.live, case) or in_options}


def _typed(expected: Iterable[ToolCall], schemas: Mapping[str, Schema]) -> list[ToolCall]:
    """Expected calls may come from a table, which holds only text. A model's own must have the right types."""
    return [
        ToolCall.of(call.name, with_types(call.values, schema, schema))
        if call.is_complete and (schema := schemas.get(call.name))
        else call
        for call in expected
    ]


@lru_cache(maxsize=1024)
def _parameters(tool: Tool) -> Schema:
    return dict(json.loads(tool.definition)["parameters"])


def _names(calls: Iterable[ToolCall]) -> str:
    return ", ".join([clipped(call.name) for call in calls][:MOST_NAMED])
