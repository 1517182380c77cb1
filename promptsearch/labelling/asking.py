"""Asks for labels in the terminal. Each one is saved in the sheet at once, so the person can leave and resume."""

import select
import string
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.labelling.sheet import read_sheet, shown, write_sheet
from promptsearch.labelling.vocabulary import Vocabulary

SKIP, BACK, QUIT, OTHER = "s", "u", "q", "o"
ACTIONS = {OTHER: "another label", SKIP: "skip", BACK: "undo", QUIT: "quit"}
KEYS = [key for key in "123456789" + string.ascii_lowercase if key not in ACTIONS]


def ask(
    sheet: Path, cases: Mapping[int, Case], vocabulary: Vocabulary, closing: Callable[[int], str]
) -> bool:
    """Goes through the rows that have no label yet, then asks `closing` of the number of labels.

    False when the person left, or said no.
    """
    labels = {position: filled.label for position, filled in read_sheet(sheet, cases).items()}
    # Earlier sittings' rows come first, so that undo reaches them.
    order = sorted(cases, key=lambda position: not labels[position])
    by_key = dict(zip(KEYS, vocabulary.closed, strict=False)) if len(vocabulary.closed) <= len(KEYS) else {}
    at = _count(labels)
    while True:
        if at == len(order):
            terminal.say(f"\n{closing(_count(labels))} [y/N, or {BACK} to undo]")
            if (key := _key()) != BACK:
                return key == "y"
            answer = f"/{BACK}"
        else:
            terminal.say(f"\n[{at + 1}/{len(cases)}] {shown(cases[order[at]])}")
            try:
                answer = _answer(cases[order[at]], by_key, vocabulary)
            except InputError as error:
                terminal.say(str(error))
                continue
        if answer == f"/{QUIT}":
            return False
        if answer != f"/{BACK}":
            labels[order[at]] = answer
            at += 1
        elif at:
            at -= 1
            labels[order[at]] = ""
        write_sheet(sheet, cases, labels)


def agrees(question: str) -> bool:
    """Asks before a step that cannot be undone. A pipe that has ended says no."""
    terminal.say(f"{question} [y/N]")
    return _key() == "y"


def _count(labels: Mapping[int, str]) -> int:
    return sum(map(bool, labels.values()))


def _answer(case: Case, by_key: Mapping[str, str], vocabulary: Vocabulary) -> str:
    """A label that may be saved, nothing for a skip, or a command. Raises InputError for a slip."""
    answer = _pressed(by_key) if by_key else _typed()
    if answer in ("", f"/{BACK}", f"/{QUIT}"):
        return answer
    return vocabulary.checked(answer, case, "Not taken")


def _pressed(by_key: Mapping[str, str]) -> str:
    """The label of the next key that means something, or else what `_typed` would give for it."""
    terminal.say("  " + "   ".join(f"[{key}] {label}" for key, label in by_key.items()))
    terminal.say("  " + "   ".join(f"[{key}] {action}" for key, action in ACTIONS.items()))
    meanings = {**by_key, SKIP: "", BACK: f"/{BACK}", QUIT: f"/{QUIT}"}
    while (key := _key()) != OTHER:
        if key in meanings:
            terminal.say(f"  > {by_key.get(key) or ACTIONS[key]}")
            return meanings[key]
    return _typed()


def _typed() -> str:
    try:
        terminal.say(
            f"  Type the right answer and Enter. Enter alone skips, /{BACK} undoes and /{QUIT} quits."
        )
        line = sys.stdin.readline()
    except KeyboardInterrupt:
        return f"/{QUIT}"
    if line and _drop_further_lines():
        raise InputError("Not taken: that was several lines. Type one, or put this answer in the sheet.")
    if "\x1b" in line:
        raise InputError("Not taken: the arrow keys do not edit here. Correct with Backspace.")
    return line.strip() if line else f"/{QUIT}"


def _drop_further_lines() -> bool:
    """Drops the rest of a paste, which would label inputs that nobody has seen. True if there was any."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        return False
    import termios
    import tty

    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)  # Or a last line with no end would not show.
    try:
        return bool(select.select([sys.stdin], [], [], 0)[0])
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def _key() -> str:
    try:
        key = click.getchar() if sys.stdin.isatty() else sys.stdin.read(1)
    except (EOFError, KeyboardInterrupt):
        return QUIT
    return _key() if key.isspace() and not sys.stdin.isatty() else key.lower() or QUIT
