"""The parity world with a pool of logged inputs, on a fifth of which the better prompt answers differently."""

import csv
import io
import re

from tests.support import parity

SETTINGS = {"targets.triage.unlabelled": {"file": "logs.jsonl", "disagreements": 12}}
NUMBERS = [n for n in range(1000, 1240) if n % 2 == 0 or n % 8 == 1]
SHEET = "out/labels.csv"


def logs(numbers=NUMBERS):
    """Every input starts as a formula does, and holds what a spreadsheet's own encoding lacks."""
    return [{"text": f'=Parcel {n} has arrived; "Łódź"', "output": "logged"} for n in numbers]


def use_pool(workspace, server, changes=None):
    parity.use_parity(workspace, server, SETTINGS | (changes or {}))
    cases = [case | {"input": f'={case["input"]}; "Łódź"'} for case in parity.cases(holdout=0)]
    workspace.write_cases(cases)
    workspace.write_cases(logs(), "logs.jsonl")
    workspace.commit()


def truth(text):
    return ("even", "odd")[int(re.search(r"Parcel (\d+)", text)[1]) % 2]


def rows_of(workspace, path=SHEET):
    return list(csv.DictReader(io.StringIO(workspace.read(path).lstrip("\ufeff"))))


def filled(workspace, path=SHEET):
    return [row | {"expected": truth(row["input"])} for row in rows_of(workspace, path)]


def save(workspace, rows, path=SHEET, *, encoding="utf-8-sig", delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    workspace.write(path, text.getvalue().encode(encoding, errors="replace"))


def label(workspace, rows, *options, code=0):
    save(workspace, rows)
    return workspace.cli("label", "--from", SHEET, *options, code=code)
