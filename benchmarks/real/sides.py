"""The ways to a better prompt that are compared. Each takes a `Trial` and returns its winner's text."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.project import promptsearch, write_project
from benchmarks.real.counter import CONCURRENCY, CountingServer
from promptsearch.config.project import open_project
from promptsearch.models.tab import Tab
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.task import Output
from promptsearch.target import load_target

GEPA_MINIBATCH = 10
"""With its default of 3, noise decides which children it keeps."""


@dataclass
class Trial:
    """One side on one task. All sides are graded by the same eval, and get its reasons as feedback."""

    folder: Path
    prompt: str | list
    cases: list
    eval: str
    server: CountingServer
    calls: int
    seed: int

    def set_up(self):
        models = self.server.config()
        search = {"concurrency": CONCURRENCY, "budget": {"calls": self.calls}}
        target = {"evals": [{"type": self.eval}]}
        write_project(self.folder, self.prompt, self.cases, models=models, search=search, target=target)

    def split(self, name):
        return [case for case in self.cases if case["split"] == name]

    def fill_cache(self, instructions, rows):
        """Has the task model answer the rows side by side. Each call is counted when it is asked for."""
        with ThreadPoolExecutor(CONCURRENCY) as pool:
            list(pool.map(self.server.models["task"], (chat_of(instructions, row) for row in rows)))

    def grade(self, row, output):
        """Returns the score and its reason."""
        target, grader = self._grading
        cases = (*target.evalset.tuning, *target.evalset.validation)
        case = next(each for each in cases if each.row["input"] == row["input"])
        score, grades, _ = asyncio.run(grader.grade(Output(output), case, Tab(None, "")))
        return score, "; ".join(grade.reason for grade in grades.values())

    @cached_property
    def _grading(self):
        target = load_target(open_project(self.folder / "search.yaml"), "task")
        return target, Grader(target)


def chat_of(instructions, row):
    return [{"role": "system", "content": instructions}, {"role": "user", "content": row["input"]}]


def baseline(trial):
    return next(trial.folder.glob("prompt.*")).read_text(encoding="utf-8")


def ours(trial):
    promptsearch(trial.folder, "run", "--search-only", "--seeds", str(trial.seed))
    return next((trial.folder / "out").glob("winner.*")).read_text(encoding="utf-8")


def gepa(trial):
    from gepa import optimize
    from gepa.adapters.default_adapter.default_adapter import DefaultAdapter, EvaluationResult

    class Adapter(DefaultAdapter):
        def evaluate(self, batch, candidate, capture_traces=False):
            # gepa calls a function for one case at a time, which leaves a batching server idle.
            trial.fill_cache(candidate["system"], batch)
            return super().evaluate(batch, candidate, capture_traces)

    def evaluate(row, output):
        score, reason = trial.grade(row, output)
        return EvaluationResult(
            score, f"Score {score:.2f} of 1: {reason}. The expected answer is: {row['answer']}"
        )

    def rows(split):
        return [
            {"input": c["input"], "answer": c["expected"], "additional_context": {}}
            for c in trial.split(split)
        ]

    result = optimize(
        {"system": trial.prompt.strip()},
        trainset=rows("tuning"),
        valset=rows("validation"),
        adapter=Adapter(lambda messages: trial.server.ask("task", messages)[0], evaluate),
        reflection_lm=lambda text: trial.server.ask("proposer", [{"role": "user", "content": text}])[0],
        max_metric_calls=trial.calls,
        reflection_minibatch_size=GEPA_MINIBATCH,
        seed=trial.seed,
    )
    return result.best_candidate["system"]


def recipe(trial):
    """Two proposer calls and no search: a rewrite from 30 failures, and 20 written examples as blocks."""

    def propose(request):
        reply = trial.server.ask("proposer", [{"role": "user", "content": request}])[0]
        return re.search(r"```\w*\n(.*)```", reply, re.DOTALL)[1].strip()

    tuning, failures = trial.split("tuning"), []
    for case in tuning:
        messages = chat_of(trial.prompt, case)
        if len(failures) < 30 and trial.grade(case, output := trial.server.ask("task", messages)[0])[0] < 1:
            failures.append((case["expected"], f"Input: {case['input']}\nOutput: {output}"))
    shown = "\n\n".join(f"{failure}\nExpected: {expected}" for expected, failure in sorted(failures))
    rewrite = propose(
        f"A small model follows these instructions:\n\n{trial.prompt}\n\nIt failed these cases:\n\n{shown}\n\n"
        "Rewrite the instructions so that it does better on unseen cases. Define every label or field, and state the "
        "output format. Quote no case. Reply with the new instructions in one code fence."
    )
    labelled = "\n".join(json.dumps({"input": case["input"], "output": case["expected"]}) for case in tuning)
    examples = propose(
        f"A small model follows these instructions:\n\n{trial.prompt}\n\nThese are real cases:\n\n{labelled}\n\n"
        "Write 20 new worked examples that teach it the task. Cover every kind of answer, and copy no case. Reply with "
        "them in one code fence, in the same form, one to a line."
    )
    blocks = (
        "<example>\nInput: {input}\nOutput: {output}\n</example>".format(**json.loads(line))
        for line in examples.split("\n")
    )
    return "\n\n".join([rewrite, *blocks])


SIDES = {"baseline": baseline, "promptsearch": ours, "gepa": gepa, "recipe": recipe}
