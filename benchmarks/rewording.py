"""How well the ledger knows a reworded seen case: python -m benchmarks.rewording DATA_FOLDER

Each seen case of a random evalset is edited and put into the holdout, without an id. Then all the cases are
replaced by other texts from the same source, of which none should be left out.
"""

import random
import sys
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.grouping import banking_texts
from benchmarks.public_data import snips
from promptsearch.config.evalset import Splits
from promptsearch.evalset.case import Case, normalise, short_hash
from promptsearch.evalset.splits import split_cases
from promptsearch.ledger.exposure import case_hashes, exposed
from promptsearch.records.entries import SeenEntry

CASES = 600


def with_typo(text, rng):
    at = rng.choice([at for at, letter in enumerate(text) if letter.isalpha()])
    return text[:at] + text[at + 1 :]


def with_word(text, rng):
    words = text.split()
    words.insert(rng.randint(0, len(words)), rng.choice(["please", "really", "now", "just", "actually"]))
    return " ".join(words)


EDITS = {
    "a typo": with_typo,
    "a word": with_word,
    "both": lambda text, rng: with_word(with_typo(text, rng), rng),
}


def evalset_of(texts, split=None):
    cases = (Case(each, short_hash(each), each, {"input": each}, (), {}, "", split=split) for each in texts)
    return split_cases(cases, Splits())


def left_out(evalset, entry):
    return len(exposed(evalset, [entry])) / len(evalset.holdout)


def main(data):
    sets = {"SNIPS": [case["input"] for case in snips(data)[1]], "Banking77": banking_texts(data)}
    for name, texts in sets.items():
        rng = random.Random(0)
        texts = sorted(set(map(normalise, texts)))
        size = min(CASES, len(texts) // 2)
        drawn = rng.sample(texts, 2 * size)
        old = evalset_of(drawn[:size])
        cases = case_hashes(old, old.holdout, ())
        entry = SeenEntry(time=datetime.now(UTC), run_id="run", target=name, cases=cases)
        for edit, edited in EDITS.items():
            new = evalset_of([edited(case.input, rng) for case in old.seen], "holdout")
            print(f"{name}, {edit}: {left_out(new, entry):.1%} of {len(new.holdout)} seen cases are known")
        other = evalset_of(drawn[size:])
        print(f"{name}, other texts: {left_out(other, entry):.1%} of {len(other.holdout)} are left out")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
