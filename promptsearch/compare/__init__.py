"""`promptsearch compare`: holds prompts, models or another commit against the live variant, on validation."""

import asyncio
import contextlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from promptsearch.compare.base import read_base
from promptsearch.compare.measure import Bench
from promptsearch.compare.page import write_page
from promptsearch.compare.replies import replies_folder
from promptsearch.compare.result import Comparison, comparison_of
from promptsearch.compare.sides import Side, stated_prices, with_draft, with_model
from promptsearch.config.project import Project, open_project
from promptsearch.drafts import read_draft
from promptsearch.errors import InputError
from promptsearch.git import Repo
from promptsearch.runtime import scoring_models
from promptsearch.target import load_target


@dataclass(frozen=True)
class CompareOptions:
    """What `promptsearch compare` was asked to do."""

    config: Path
    out: Path
    target: str | None = None
    prompts: Sequence[str] = ()
    models: Sequence[str] = ()
    prices: Sequence[str] = ()
    base: str | None = None
    fresh: bool = False


def compare(options: CompareOptions) -> tuple[Comparison, Path]:
    """Scores every side, and returns the comparison with the path of its page."""
    project = open_project(options.config)
    today = load_target(project, one_target(project, options.target, "`compare`"))
    prices = stated_prices(options.prices, options.models)
    sides = [
        Side("live", today),
        *(
            with_draft(today, read_draft(today, given, "--prompt"))
            for given in dict.fromkeys(options.prompts)
        ),
        *(with_model(today, name, prices.get(name)) for name in dict.fromkeys(options.models)),
    ]
    replies = replies_folder(options.config)
    if options.fresh and replies and replies.exists():
        shutil.rmtree(replies)
    bench = Bench(today, "validation", replies, guards=True)
    bench.admit_all(sides)

    with contextlib.ExitStack() as stack:
        if options.base is not None:
            base = read_base(today, Repo.containing(options.config), options.base)
            sides.insert(0, stack.enter_context(base.side(today)))
            bench.admit(sides[0])
        bench.check_budget()
        for model in (model for side in sides for model in scoring_models(side.target).values()):
            model.check_key()
        comparison = asyncio.run(_compared(bench, sides))
    return comparison, write_page(options.out, comparison, sides)


async def _compared(bench: Bench, sides: Sequence[Side]) -> Comparison:
    measured = await bench.on_one_version([await bench.measure(side) for side in sides])
    return comparison_of(bench, measured)


def one_target(project: Project, only: str | None, asker: str) -> str:
    """The target that was named, or else the only one that is enabled."""
    names = project.target_names(only)
    enabled = names if len(names) == 1 else [name for name in names if project.config.targets[name].enabled]
    if len(enabled) != 1:
        raise InputError(f"{asker} is for one target. Name one of {', '.join(names)} with --target.")
    return enabled[0]
