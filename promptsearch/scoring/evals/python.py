"""`python`: a user's function of the output, the whole row and, if it asks for it, the trace."""

import asyncio
import contextlib
import copy
import inspect
import json
import posixpath
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, SupportsFloat

from promptsearch.concurrency import in_thread
from promptsearch.dependencies import Dependencies, text_of
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.evalset.readers import is_in_table
from promptsearch.models.tab import Tab
from promptsearch.scoring.evals import eval_process
from promptsearch.scoring.evals.interface import Grade, Unfit, clipped
from promptsearch.scoring.evals.table_cells import TableCells
from promptsearch.target import Target
from promptsearch.user_code import describe, takes_trace

SECONDS = 300
"""Long enough for a function that calls a model or runs tests; it only catches a hang."""
AT_ONCE = 8
"""Each call takes a thread, and may load a service of the user's."""

_TEXT_CELLS = (
    " A table's cell is text, unless the eval's code plainly uses it as a list, an object, a number or a boolean."
    " Convert it, as with json.loads or float, or keep the cases as JSONL."
)


class PythonEval:
    def __init__(self, function: Callable[..., Any], name: str, cells: TableCells | None = None) -> None:
        self._function = function
        self._cells = cells
        self._name = name
        self._slots = asyncio.Semaphore(AT_ONCE)
        self.reads_trace = takes_trace(function)

    @classmethod
    def of(cls, target: Target, reference: str) -> Self:
        """Starts the eval that a `file.py:name` reference names."""
        return cls(eval_process.load(target, reference), reference, TableCells(target, reference))

    def check(self, case: Case) -> None:
        try:
            inspect.signature(self._function).bind("", {}, **self._keywords("[]"))
        except TypeError:
            raise Unfit(
                f"calls {self._name} with two arguments. Define it as taking (output, row), or (output, row, trace)."
            ) from None

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        row = self._given(case.row, case)
        if self._name.endswith(":get_assert"):  # written for promptfoo, which passes the variables so
            row = {"vars": {**row, **self._given(case.variables, case)}, **row}
        try:
            async with self._slots, asyncio.timeout(SECONDS):
                returned = await self._call(output, row, self._keywords(tab.trace_json), case.place)
        except TimeoutError:
            raise InputError(
                f"{case.place}: the eval {self._name} ran for over {SECONDS} s. Make it return."
            ) from None
        return as_grade(returned, self._name)

    def _given(self, cells: Mapping[str, Any], case: Case) -> dict[str, Any]:
        copied = copy.deepcopy(dict(cells))
        return self._cells.typed(copied, case) if self._cells else copied

    def _keywords(self, trace_json: str) -> dict[str, Any]:
        return {"trace": json.loads(trace_json)} if self.reads_trace else {}

    async def _call(self, output: str, row: dict[str, Any], keywords: dict[str, Any], place: str) -> Any:
        def start() -> Any:
            with self._reporting_a_crash(place):
                return self._function(output, row, **keywords)

        # In a thread, so that a slow function adds nothing to the latency of the calls in flight.
        returned = await in_thread(start)
        with self._reporting_a_crash(place):
            return await returned if inspect.isawaitable(returned) else returned

    @contextlib.contextmanager
    def _reporting_a_crash(self, place: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            said = describe(error)
            cause = (
                _TEXT_CELLS if is_in_table(place) and said.startswith(("TypeError", "AttributeError")) else ""
            )
            raise InputError(
                f"{place}: the eval {self._name} crashed, which is no score. Fix it.{cause}", said
            ) from None


def code_of(target: Target, file: str) -> str:
    """The source of an eval's file, and of the repository's modules that it imports."""
    project, path = target.project, target.project.path(file)
    found = Dependencies(project.tree, posixpath.dirname(project.config_path)).of([path])
    return text_of(project.tree, {path, *(each for each in found if each.endswith(".py"))})


def as_grade(returned: object, name: str) -> Grade:
    """Reads what the function returned: a number, a bool, a pair or a dict."""
    score: object = returned
    reason: object = None
    if isinstance(returned, Mapping):
        stated = (returned.get(key) for key in ("score", "pass", "pass_"))
        score = next((each for each in stated if each is not None), None)
        if any(returned.get(key) is not None and not returned[key] for key in ("pass", "pass_")):
            score = 0  # a stated failure stands, whatever score goes with it
        reason = returned.get("reason")
    elif isinstance(returned, tuple | list) and len(returned) == 2:
        score, reason = returned
    if not (
        isinstance(score, SupportsFloat)
        and getattr(score, "ndim", 0) == 0
        and 0 <= round(float(score), 9) <= 1
    ):
        raise InputError(
            f"The eval {name} must return a number from 0 to 1, a bool, (score, reason), or a dict with `score`.",
            clipped(repr(returned)),
        )
    number = min(1.0, max(0.0, float(score)))
    return Grade(number, str(reason) if reason else f"scored {number:g}")
