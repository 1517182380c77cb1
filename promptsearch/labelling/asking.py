"""Asks for labels in the terminal. Each one is saved in the sheet at once, so the person can leave and resume."""

import string
import sys
from collections.abc import Mapping
from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.labelling.sheet import read_sheet, shown, write_sheet
from promptsearch.labelling.vocabulary import Vocabulary

SKIP, BACK, QUIT, OTHER = "s", "u", "q", "o"
KEYS = [key for key in "123456789" + string.ascii_lowercase if key not in (SKIP, BACK, QUIT, OTHER)]


def ask(sheet: Path, cases: Mapping[int, Case], vocabulary: Vocabulary) -> bool:
    """Goes through the rows that have no label yet. False when the person left before the end."""
    labels = {position: filled.label for position, filled in read_sheet(sheet, cases).items()}
    waiting = [position for position in cases if not labels[position]]
    by_key = dict(zip(KEYS, vocabulary.closed, strict=False)) if len(vocabulary.closed) <= len(KEYS) else {}
    at = 0
    while at < len(waiting):
        case = cases[waiting[at]]
        terminal.say(f"\n[{len(cases) - len(waiting) + at + 1}/{len(cases)}] {shown(case)}")
        answer = _pressed(by_key) if by_key else _typed()
        if answer == f"/{QUIT}":
            return False
        if answer == f"/{BACK}":
            at = max(0, at - 1)
            continue
        try:
            labels[waiting[at]] = answer and vocabulary.checked(answer, case, "Not taken")
        except InputError as error:
            terminal.say(str(error))
            continue
        write_sheet(sheet, cases, labels)
        at += 1
    return True


def agrees(question: str) -> bool:
    """Asks before a step that cannot be undone. A pipe that has ended says no."""
    terminal.say(f"{question} [y/N]")
    return _key() == "y"


def _pressed(by_key: Mapping[str, str]) -> str:
    """The label of the next key that means something, or else what `_typed` would give for it."""
    terminal.say("  " + "   ".join(f"[{key}] {label}" for key, label in by_key.items()))
    terminal.say(f"  [{OTHER}] another label   [{SKIP}] skip   [{BACK}] undo   [{QUIT}] quit")
    meanings = {**by_key, SKIP: "", BACK: f"/{BACK}", QUIT: f"/{QUIT}"}
    while (key := _key()) != OTHER:
        if key in meanings:
            terminal.say(f"  > {by_key.get(key, key)}")
            return meanings[key]
    return _typed()


def _typed() -> str:
    terminal.say(f"  Type the right answer and Enter. Enter alone skips, /{BACK} undoes and /{QUIT} quits.")
    line = sys.stdin.readline()
    return line.strip() if line else f"/{QUIT}"


def _key() -> str:
    try:
        key = click.getchar() if sys.stdin.isatty() else sys.stdin.read(1)
    except (EOFError, KeyboardInterrupt):
        return QUIT
    return _key() if key.isspace() and not sys.stdin.isatty() else key.lower() or QUIT
