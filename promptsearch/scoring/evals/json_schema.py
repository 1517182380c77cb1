"""`is-json` and `contains-json`, each with an optional JSON Schema."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from promptsearch.config.evals import EvalConfig
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab
from promptsearch.scoring.evals.interface import Grade, Unfit, clipped
from promptsearch.scoring.evals.json_text import NotJson, embedded, parse


class IsJson:
    def __init__(self, config: EvalConfig) -> None:
        schema: Any = config.value or {}
        if not isinstance(schema, dict):
            raise Unfit("needs a JSON Schema, which is an object. Correct its value.")
        kind = validator_for(schema, Draft202012Validator)
        try:
            kind.check_schema(schema)
        except SchemaError as error:
            raise Unfit(f"has an invalid JSON Schema at {error.json_path}. Correct it.") from None
        if any(not reference.startswith("#") for reference in _references(schema)):
            raise Unfit(
                "has a `$ref` to another document, which is never fetched. Copy that part under `$defs`."
            )
        # An empty registry can retrieve nothing; the default one would go to the network.
        self._validator = kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
        self._config = config

    def check(self, case: Case) -> None:
        """It needs nothing of a case."""

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        try:
            values = [parse(output)] if self._config.kind == "is-json" else embedded(output)
        except NotJson as fault:
            return Grade(0.0, str(fault))
        grades = map(self._against_schema, values)
        return max(grades, key=lambda grade: grade.score, default=Grade(0.0, "malformed: it holds no JSON"))

    def _against_schema(self, value: Any) -> Grade:
        try:
            fault = best_match(self._validator.iter_errors(value))
        except RecursionError:
            return Grade(0.0, "malformed: the JSON is nested too deeply")
        except Unresolvable as error:
            raise InputError(
                f"The schema of `{self._config.label}` has a `$ref` that leads nowhere. Correct it.",
                error.ref,
            ) from None
        if fault:
            return Grade(0.0, f"breaks the schema at {fault.json_path}: {clipped(fault.message)}")
        return Grade(1.0, "valid JSON")


def _references(schema: Any) -> Iterator[str]:
    """Every `$ref` in a schema, at any depth."""
    if isinstance(schema, dict):
        yield from (schema[key] for key in ("$ref", "$dynamicRef") if isinstance(schema.get(key), str))
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from _references(part)
