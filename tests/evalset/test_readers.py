import csv
import datetime
import io
import json
import zipfile

import openpyxl
import pytest
import yaml
from hypothesis import given, reject
from hypothesis import strategies as st

from promptsearch import limits
from promptsearch.errors import InputError
from promptsearch.evalset.readers import read_rows
from promptsearch.files import Folder
from tests.support.texts import awkward, rewriting_files

HEADER = ["id", "input", "expected"]
ROWS = [["1", 'Café, "fermé"\nsince; May', "no"], ["2", "Agent?", "007"], ["3", "Version?", "1.10"]]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
YAML = """\
- id: 1
  input: |-
    Café, "fermé"
    since; May
  expected: no
- {id: 2, input: 'Agent?', expected: 007}
- {<<: {id: 3, input: other}, input: 'Version?', expected: 1.10}
"""


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(formats=(), **sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, pattern in formats:
            sheet[cell].number_format = pattern
    book.save(data)
    return data.getvalue()


SAVINGS = {
    "excel-utf8.csv": table().encode("utf-8-sig"),
    "excel-unicode.txt": table(delimiter="\t").encode("utf-16"),
    "semicolons.csv": table(delimiter=";"),
    "hint.csv": "sep=;\r\n" + table(delimiter=";"),
    "mac.CSV": table(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "tabs.tsv": table(delimiter="\t"),
    "header.csv": table([[" ID", "Question ", "Expected Output"], *ROWS]),
    "title.csv": table([["Export, May"], ["By:", "support", ""], [], HEADER, [""] * 3, *ROWS, [" "]]),
    "index.csv": table([["", *HEADER, ""], *([n, *row, ""] for n, row in enumerate(ROWS))]),
    "joined.csv": table([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "typed.csv": table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "list.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"version": 2, "cases": OBJECTS}),
    "numbers.jsonl": "\r\n\r\n".join(map(json.dumps, OBJECTS)).replace('"1.10"', "1.10").replace('"2"', "2"),
    "list.yaml": YAML,
    "sheet.xlsx": workbook(Notes=[["Read me"]], Cases=[["May export"], [], HEADER, *ROWS]),
    "numbers.xlsx": workbook(
        [("C3", "000"), ("C4", "0.00")], Cases=[HEADER, ROWS[0], [2, "Agent?", 7], [3, "Version?", 1.1]]
    ),
}


@pytest.mark.parametrize("name", SAVINGS)
def test_every_saving_gives_the_clean_files_cases_and_digest(load, name):
    assert sorted([c.id, c.input, *c.expected] for c in load.cases(SAVINGS[name], name)) == ROWS
    assert load.target(SAVINGS[name], name).evalset.digest == load.target(OBJECTS).evalset.digest


@pytest.mark.parametrize("separator", ",;\t")
@rewriting_files(max_examples=30)
@given(texts=st.lists(awkward("question", "id"), min_size=1, max_size=4))
def test_any_text_survives_a_table(load, separator, texts):
    rows = [[f"{n}x{text}", "question"] for n, text in enumerate(texts)]
    if "\0" in table(rows):  # that is the mark of UTF-16 without a BOM, which is refused
        reject()
    cases = load.cases(table([["a", "b"], *rows], delimiter=separator), "c.csv", columns={"input": "a"})
    assert [list(case.row.values()) for case in cases] == rows


DOCUMENTS = {
    "c.json": lambda rows: json.dumps(rows, indent=2),
    "c.jsonl": lambda rows: "\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
    "c.yaml": yaml.safe_dump,
}


@pytest.mark.parametrize("name", DOCUMENTS)
@rewriting_files(max_examples=25)
@given(texts=st.lists(awkward("007", "1.10", "null"), min_size=1, max_size=4))
def test_any_text_survives_a_document(load, name, texts):
    rows = [{"input": f"{n}x{text}", "expected": "a", "note": text} for n, text in enumerate(texts)]
    assert [case.row for case in load.cases(DOCUMENTS[name](rows), name)] == rows


@pytest.mark.parametrize("name", ["c.csv", "c.tsv", "c.json", "c.yaml"])
@rewriting_files(max_examples=50)
@given(text=awkward("input", "tests", "vars", "<<", "[", "]", "&a ", "*a", "? ", "!!str ", "sep=", '"input"'))
def test_any_file_gives_rows_or_an_error_that_names_it(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    try:
        places = [row.place for row in read_rows(Folder(tmp_path), name)]
    except InputError as error:
        places = [str(error)]
    assert all(place.startswith(name) for place in places)


def test_a_single_column_keeps_its_commas_and_unquoted_tabs_keep_their_quotes(load):
    assert [case.input for case in load.cases('Title\ninput\n"a, b"\nc; d\n', "c.csv")] == ["a, b", "c; d"]
    assert load.cases('input\tlabel\n"Hi" she said\ta\n', "c.tsv")[0].input == '"Hi" she said'


def test_another_encoding_is_stated_and_never_guessed(load):
    data = table().encode("windows-1252")
    assert "c.csv:2: this is not UTF-8" in (message := load.error(data, "c.csv"))
    assert "encoding: windows-1252" in message
    cases = load.cases(data, "c.csv", evalset={"file": "c.csv", "encoding": "windows-1252"})
    assert cases[1].input == ROWS[0][1]
    assert "unknown encoding" in load.error(data, "c.csv", evalset={"file": "c.csv", "encoding": "excel"})


def test_sheets_are_splits_or_are_chosen_by_name(load):
    day = [["input", "expected"], ["When?", datetime.date(2024, 2, 1)]]
    sizes = load.target(workbook(Dev=day, Test=[HEADER, *ROWS]), "c.xlsx").evalset.sizes()
    assert sizes == {"tuning": 0, "validation": 1, "holdout": 3}
    data = workbook(Old=[HEADER, *ROWS], New=day)
    assert "the sheets are Old, New" in load.error(data, "c.xlsx")
    assert load.cases(data, "c.xlsx", evalset={"file": "c.xlsx", "sheet": "new"})[0].expected == (
        "2024-02-01",
    )


LARGE = "s" * (limits.CASE_BYTES + 1)
FAULTS = [
    ("c.jsonl", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "c.jsonl:1: this is a Git LFS"),
    ("c.jsonl", '{"input": "a"}\n{"input": "a secret"\n{"input": "b"}', "c.jsonl:2: not valid JSON"),
    ("c.jsonl", '{"input": "a secret", "input": "b"}', "given twice"),
    ("c.jsonl", '{"input": "a secret \\ud83d"}\n{}', "c.jsonl:1: a `\\u` escape"),
    ("c.jsonl", '{"input": "a"}\n"a secret"', "c.jsonl:2: expected a case"),
    ("c.jsonl", [{"input": "a"}, {"input": LARGE}], "c.jsonl:2: the case is over the limit of 2 MB"),
    ("c.jsonl", '{"input": ' + "[" * 51 + "]" * 51 + "}", "nested over 50"),
    ("c.jsonl", '{"input": ' + "[" * 5000 + "]" * 5000 + "}", "nested over 50"),
    ("c.json", '[\n{"input": "a secret"},\n{"input": "b"}', "c.json:3: not valid JSON"),
    ("c.csv", f"input,label\na,b\n{LARGE},b\n", "c.csv:3: the case is over the limit of 2 MB"),
    ("c.csv", 'input,label\n"a secret,b\nc,d\n', "c.csv:2: a quoted cell is not closed"),
    ("c.csv", 'input,label\n"a\nb",c\na secret, too,b\n', "c.csv:4: the row's cells do not match"),
    ("c.csv", "input,label\na secret\nin two lines,b\n", "c.csv:2: the row's cells do not match"),
    ("c.csv", "input,label,label\na,b,c\n", "`label` is in the header twice"),
    ("c.csv", "This is a secret,b\nAnd so is this,c\n", "add a header row"),
    ("c.csv", "This is a secret\nAnd so is this\n", "add a header row"),
    ("c.csv", "input,split\na,secret\n", "c.csv:2: unknown split"),
    ("c.csv", "input,label\n,secret\n", "c.csv:2: the case has no input"),
    ("c.csv", "input,label\n", "there are no cases"),
    ("c.yaml", f"- input: [&a {LARGE[:9000]}{', *a' * 300}]", "c.yaml:1: the case is over the limit"),
    ("c.yaml", "- input: {{secret}}", "c.yaml:1: put quotes"),
    ("c.xlsx", table(), "not a readable workbook"),
    ("c.xlsx", workbook(Cases=[HEADER, [1, "secret", "#N/A"]]), "c.xlsx[Cases]:2: a formula has failed"),
    ("c.xls", "", "Save it as one of"),
]


@pytest.mark.parametrize(("name", "content", "cause"), FAULTS, ids=[cause for _, _, cause in FAULTS])
def test_a_fault_is_named_without_the_cases_text(load, name, content, cause):
    message = load.error(content, name)
    assert cause in message
    assert "secret" not in message


def test_a_long_cell_is_read_and_a_workbook_that_unzips_past_the_limit_is_not(load, monkeypatch):
    assert len(load.cases(f"input\n{LARGE[:200_000]}\n", "c.csv")[0].input) == 200_000
    data = io.BytesIO(SAVINGS["sheet.xlsx"])
    with zipfile.ZipFile(data, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", LARGE)
    monkeypatch.setattr(limits, "EVALSET_BYTES", limits.MEGABYTE)
    assert "unzips to over 1 MB" in load.error(data.getvalue(), "c.xlsx")


def typed(edits, separator=",", labels=("cards", "refunds", "fees")):
    """A table as a person types it, with other text for some rows. Without labels, each answer is its own."""
    rows = [(f"secret {n}", labels[n % 3] if labels else f"reply {n}") for n in range(30)]
    lines = (edits.get(n, "{},{}").replace(",{", separator + "{").format(*row) for n, row in enumerate(rows))
    return f"input{separator}expected\n" + "\n".join(lines)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        *((typed({3: '"{},{}', 9: '{}",{}'}, separator), 11) for separator in (",", "\t", ";", ", ")),
        (typed({3: '"{},{}', 4: '{}",{}'}), 6),
        (typed({3: '"Hello, {},{}', 5: "Well, {},{}", 9: '{} 27",{}'}), 11),
        (typed({3: '"{},rare', 9: '{}",{}'}), 11),
        (typed({3: '{},"{}', 9: '{},{}"'}), 11),
        (typed({3: '"{},{}', 29: '{}",{}'}), 31),
        (typed({3: '"{},{}', 9: '{}",{}'}, labels=()), 11),
        (typed({3: '"{},{}', 4: '{}",{}'}, labels=()), 6),
        (typed({3: '{},"{}', 4: '{},{}"'}, labels=()), 6),
    ],
)
def test_rows_between_two_stray_quotes_are_refused_unquoted(load, text, last):
    error = load.error(text, "c.csv")
    assert error.startswith(f"c.csv:5: a quote opens here and closes on line {last}")
    assert "secret" not in error


@pytest.mark.parametrize("labels", [("cards", "refunds", "fees"), ("0", "1", "2"), ()])
@pytest.mark.parametrize(
    "cell",
    [
        "Hi Bob,\nabout my loans, cards\nThanks, and bye\nAnna",
        "def add(a,b):\n    return a + b",
        "SELECT a,b\nFROM orders",
        "paid 1,200 of 2\nowes 3",
        "sort 1, then 2\nsort 3",
        "1,0,1\n0,1,1\n1,1,0",
        "name,age\nBob,1\nAnn,2",
        "Examples:\nlost it,cards\ntoo dear,fees\nNow this",
    ],
)
def test_a_true_cell_of_several_lines_is_read(load, cell, labels):
    cases = load.cases(typed({3: f'"{cell}",{{1}}'}, labels=labels), "c.csv")
    assert cell in [case.row["input"] for case in cases]
