"""Makes cases of a pool's inputs: the first ones that a search starts from, and those that runs had labelled."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from promptsearch import terminal
from promptsearch.config.project import open_project
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, Split
from promptsearch.evalset.names import plain
from promptsearch.files import write_text
from promptsearch.git import Repo
from promptsearch.labelling.asking import ask
from promptsearch.labelling.finish import LabelOptions
from promptsearch.labelling.handover import is_on_actions
from promptsearch.labelling.sheet import read_sheet, write_sheet
from promptsearch.labelling.vocabulary import Vocabulary
from promptsearch.ledger.branch import Ledger
from promptsearch.proof.pool.release import first_inputs, labelled_inputs
from promptsearch.target import Target, load_target

FIRST_SHEET = "first-labels.csv"
FIRST_CASES = 40
"""Enough for the least tuning and validation, with a few skipped."""


def has_only_logs(options: LabelOptions) -> bool:
    """Whether the target's evalset is the file that `label` has yet to write."""
    project = open_project(options.config)
    return all(
        (pool := settings.unlabelled) is not None
        and settings.evalset.file == pool.labelled_file
        and project.tree.size(project.path(pool.labelled_file)) is None
        for settings in map(project.config.targets.__getitem__, project.target_names(options.target))
    )


def add_labelled(options: LabelOptions) -> None:
    """Adds the inputs that runs had labelled as tuning cases."""
    target, file = _pooled_target(options)
    labels = labelled_inputs(target, Ledger(Repo.containing(options.config), target.project).read())
    if not labels:
        terminal.say("The ledger has no labels of inputs that are still in the pool.")
        return
    _append(file, (_row(case, label, "tuning") for case, label in labels.items()))
    terminal.say(
        f"Added {len(labels)} tuning cases to {file}. They make an open candidate stale, so commit them once it "
        "is merged or closed."
    )


def label_first(options: LabelOptions, count: int) -> None:
    """Gets labels for inputs of the pool, and deals them to tuning and validation."""
    target, file = _pooled_target(options)
    cases, sheet = dict(enumerate(first_inputs(target, count))), options.filled or options.out / FIRST_SHEET
    vocabulary = Vocabulary(target, takes_new=True)
    if not cases or is_on_actions():
        raise InputError("`label --first` needs inputs that await a label, and a person's own machine.")
    if not options.filled:
        if not sheet.is_file():
            write_sheet(sheet, cases, {})
        if options.sheet_only or not ask(sheet, cases, vocabulary, "Add these {} cases?".format):
            terminal.say(
                f"Fill in `expected` in {sheet}, or go on here: `promptsearch label --first {count}`."
            )
            return
    filled = sorted(read_sheet(sheet, cases).items())
    labels = {
        cases[at]: vocabulary.checked(label, cases[at], place) for at, (label, place) in filled if label
    }
    if not labels:
        raise InputError(f"{sheet}: no row has a label. Fill in `expected`, and save the file.")
    splits: tuple[Split, Split] = ("tuning", "validation")
    _append(file, (_row(case, label, splits[n % 2]) for n, (case, label) in enumerate(labels.items())))
    if not options.filled:
        sheet.unlink()
    terminal.say(f"Added {len(labels)} cases to {file}. Commit it, then give `promptsearch run`.")


def _pooled_target(options: LabelOptions) -> tuple[Target, Path]:
    """The one target with a pool, and the file that its new cases go to."""
    project = open_project(options.config)
    pools = {name: project.config.targets[name].unlabelled for name in project.target_names(options.target)}
    found = [(name, pool) for name, pool in pools.items() if pool]
    if len(found) != 1:
        raise InputError(
            f"{project.config_path}: name, with --target, one target that has an `unlabelled` pool."
        )
    name, pool = found[0]
    return load_target(project, name), options.config.parent / pool.labelled_file


def _row(case: Case, label: str, split: Split) -> Mapping[str, object]:
    cells = {name: cell for name, cell in case.row.items() if plain(name) not in ("expected", "split")}
    return {**cells, "expected": label, "split": split}


def _append(file: Path, rows: Iterable[Mapping[str, object]]) -> None:
    before = file.read_text(encoding="utf-8").rstrip("\n") + "\n" if file.is_file() else ""
    write_text(
        file, before + "".join(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows)
    )
