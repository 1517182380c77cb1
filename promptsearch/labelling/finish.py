"""`label`: gets the labels that a run awaits, logs them, and completes its manifest."""

import asyncio
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

from promptsearch import terminal
from promptsearch.config.project import Project, open_project
from promptsearch.errors import InputError
from promptsearch.files import write_text
from promptsearch.git import Repo
from promptsearch.labelling.asking import agrees, ask
from promptsearch.labelling.handover import clear_away, is_on_actions, take_over
from promptsearch.labelling.sheet import read_sheet, write_sheet
from promptsearch.labelling.vocabulary import Vocabulary
from promptsearch.ledger.branch import Ledger
from promptsearch.ledger.log import Log
from promptsearch.ledger.pool import Answers
from promptsearch.proof.pool.questions import Questions
from promptsearch.records.entries import Scoring
from promptsearch.records.manifest import Manifest
from promptsearch.records.record import now
from promptsearch.report.outcome import outcome_lines
from promptsearch.report.page import write_page
from promptsearch.review.pull_request import body
from promptsearch.review.winner import RunResult
from promptsearch.runs.folder import SHEET, RunFolder
from promptsearch.runs.stored import StoredRun
from promptsearch.stats.claims import claims
from promptsearch.target import Target, load_target


@dataclass(frozen=True)
class LabelOptions:
    """What `label` was asked to do."""

    config: Path
    out: Path
    target: str | None = None
    run: str | None = None
    filled: Path | None = None
    """The sheet of `--from`."""
    sheet_only: bool = False
    new_labels: bool = False


def label_run(options: LabelOptions) -> None:
    """Takes the run to its verdict, unless the person leaves first."""
    project, repo = open_project(options.config), Repo.containing(options.config)
    ledger = Ledger(repo, project)
    log = ledger.read()
    scoring = _scoring_to_label(log, project, options)
    target = _as_measured(project, scoring)
    questions = Questions(target, log, scoring)
    vocabulary = Vocabulary(target, questions.said, takes_new=options.new_labels)
    if (
        scoring.labels
        and options.filled
        and _answers(options.filled, questions, vocabulary) != questions.logged
    ):
        _refuse_other_labels(scoring)
    if (
        first_run := scoring.opening.refreshes
    ):  # A refresh has no folder: its manifest is on the candidate's branch.
        sheet = options.out / f"labels-{scoring.hash[:12]}.csv"
        if _labelled(sheet, questions, vocabulary, ledger, options):
            terminal.say(f"The labels are logged. Next: promptsearch refresh {first_run}")
        return
    folder = take_over(options.out, repo, scoring, options.filled)
    with folder.claimed():
        result = RunResult.read(folder.path / "manifest.json")
        result.winner(target)  # refuses an edited winner before any label is final
        if not _labelled(folder.path / SHEET, questions, vocabulary, ledger, options):
            return
        log = ledger.read()
        _complete(folder, result, target, log, log.current(scoring))
    clear_away(repo, scoring)
    terminal.say("\n".join(outcome_lines(folder)))


def _scoring_to_label(log: Log, project: Project, options: LabelOptions) -> Scoring:
    """The run that is named, or else the target's latest on a pool."""
    names = project.target_names(options.target)
    latest = {
        each.opening.target: each
        for each in log.scorings
        if each.outputs and each.opening.target in names and options.run in (None, each.opening.run_id)
    }
    found = [each for each in latest.values() if each.missing] or list(latest.values())
    if not found:
        raise InputError(
            f"No run{f' `{options.run}`' if options.run else ''} awaits labels. Give the target an `unlabelled` "
            "pool, and start `promptsearch run`. To label the cases that a search starts from, use `label --first 40`."
        )
    if len(found) > 1:
        raise InputError(f"Name one of {', '.join(each.opening.target for each in found)} with --target.")
    return found[0]


def _as_measured(project: Project, scoring: Scoring) -> Target:
    opening = scoring.opening
    target = load_target(project, opening.target)
    if moved := target.moved_since(opening.inputs):
        raise InputError(
            f"Since run {opening.run_id}, {', '.join(moved)} changed. Label it at that run's commit: "
            f"`git switch --detach {opening.pipeline_sha[:12]}`."
        )
    return target


def _labelled(
    sheet: Path, questions: Questions, vocabulary: Vocabulary, ledger: Ledger, options: LabelOptions
) -> bool:
    """Gets the labels and logs them, unless the ledger has them. False while the person is not done."""
    if questions.scoring.labels:
        return True
    if (answers := _get_answers(sheet, questions, vocabulary, options)) is None:
        return False
    with terminal.hushed():  # An eval may print its case.
        entries = asyncio.run(questions.graded(answers))
    log = questions.log(ledger, entries)
    logged = log.current(questions.scoring)
    if Questions(questions.target, log, logged).logged != answers:  # someone else's landed first
        _refuse_other_labels(logged)
    return True


def _get_answers(
    sheet: Path, questions: Questions, vocabulary: Vocabulary, options: LabelOptions
) -> Answers | None:
    """The labels to log, or None while the person is not done."""
    if not options.filled:
        if is_on_actions():
            raise InputError(
                "`label` shows the pool's inputs, which must stay out of logs. Run it on your machine."
            )
        if not sheet.is_file():
            write_sheet(sheet, questions.open, {})
        if options.sheet_only:
            terminal.say(f"Fill in `expected` in {sheet}, then give `promptsearch label --from {sheet}`.")
            return None
        if not ask(sheet, questions.open, vocabulary, partial(_last_question, len(questions.open))):
            terminal.say(f"Saved in {sheet}, and not yet logged. The same command goes on from here.")
            return None
    answers = _answers(options.filled or sheet, questions, vocabulary)
    skipped = [*answers.values()].count(None)
    if answers and skipped == len(answers):
        raise InputError(
            f"{options.filled or sheet}: no row has a label. Fill in `expected`, and save the file."
        )
    if not options.filled or not skipped:
        return answers
    if not sys.stdin.isatty():
        terminal.note(_skip_warning(len(answers), skipped))
    elif not agrees(_last_question(len(answers), len(answers) - skipped)):
        terminal.say(f"Nothing is logged. The labels stay in {options.filled}.")
        return None
    return answers


def _last_question(rows: int, labelled: int) -> str:
    question = f"Log these {labelled} labels? They are then final."
    return question if labelled == rows else f"{_skip_warning(rows, rows - labelled)}\n{question}"


def _skip_warning(rows: int, skipped: int) -> str:
    return f"{skipped} of the {rows} rows have no label. Each counts against the candidate."


def _answers(sheet: Path, questions: Questions, vocabulary: Vocabulary) -> Answers:
    return {
        position: vocabulary.checked(label, questions.open[position], place) if label else None
        for position, (label, place) in read_sheet(sheet, questions.open).items()
    }


def _refuse_other_labels(scoring: Scoring) -> NoReturn:
    raise InputError(
        f"Run {scoring.opening.run_id} has other labels in the ledger already, and labels are final. "
        "`promptsearch label` gives the verdict that follows from those."
    )


def _complete(folder: RunFolder, result: RunResult, target: Target, log: Log, scoring: Scoring) -> None:
    """Writes the run's files again, with the claims that now follow from the ledger."""
    manifest = Manifest(**dict(result.manifest) | dict(claims(scoring, log.used_by(scoring))))
    write_text(folder.path / "pr_body.md", body(manifest, target.live, result.winner(target)))
    write_text(folder.path / "manifest.json", manifest.to_json())
    status = StoredRun.read(folder).status.model_copy(update={"verdict": manifest.verdict, "updated": now()})
    write_text(folder.path / "status.json", status.to_json())
    write_page(StoredRun.read(folder))
