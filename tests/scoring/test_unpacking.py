"""Holdout cases are found with their answers, however an application's file keeps them."""

import gzip
import io
import json
import lzma
import zipfile

import pytest

from promptsearch.scoring.unpacking import text_in
from tests.evalset.conftest import Loader
from tests.evalset.test_grouping import sentence

TEXTS = [sentence(n) for n in range(40)]
LABELS = [("billing", "shipping")[len(text) % 2] for text in TEXTS]
CODES = [int(label == "billing") for label in LABELS]


def table(*columns):
    return "\n".join(",".join(map(str, row)) for row in zip(*columns, strict=True)).encode()


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("past.csv", data)
    return file.getvalue()


FILES = {
    "gzip": (gzip.compress(table(TEXTS, LABELS)), 40),
    "xz": (lzma.compress(table(TEXTS, LABELS)), 40),
    "zip": (zipped(table(TEXTS, LABELS)), 40),
    "UTF-16": (table(TEXTS, LABELS).decode().encode("utf-16"), 40),
    "a code": (table(TEXTS, CODES), 40),
    "a code some way before": (
        table([f"Q{each}" for each in CODES], ["a " * n for n in range(40)], TEXTS),
        40,
    ),
    "columns in JSON": (json.dumps({"texts": TEXTS, "queues": CODES}).encode(), 40),
    "other facts": (table(range(40), TEXTS, ["web", "mail"] * 20), 0),
    "only like gzip": (b"\x1f\x8b" + table(TEXTS), 0),
}


@pytest.mark.parametrize(("data", "answered"), FILES.values(), ids=FILES)
def test_answers_are_found_in_a_packed_file_and_as_codes(tmp_path, data, answered):
    rows = [{"input": text, "expected": y, "split": "holdout"} for text, y in zip(TEXTS, LABELS, strict=True)]
    (tmp_path / "past").write_bytes(data)
    assert Loader(tmp_path).target(rows).evalset.holdout.answered_in(text_in(tmp_path / "past")) == answered
