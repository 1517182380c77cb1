"""Finds the texts that say one thing between different greetings and closings, which it learns from the file."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from promptsearch.evalset.overlaps import MOST_REPEATS, SHORTEST_SENTENCE

FEWEST_USES = 3
"""A clause in fewer texts is no stock phrase."""
LONGEST_PHRASE = 8
"""Where no punctuation sets a stock phrase off, it is looked for in so many words."""
FEWEST_WORDS, FEWEST_LETTERS = 4, 15
"""What is left of a text must be so long, or others may say the same by chance."""

# A pattern that opens with one set of characters is searched for several times faster.
_CLAUSE_END = re.compile(r"[.!?,:;\n。\uff01\uff0c\uff1f](?:(?<![.!?,:;])\s*|[.!?,:;]*(?:\s+|$))")


def between_stock_phrases(texts: Sequence[str], answers: Sequence[object]) -> Iterator[list[int]]:
    """Yields the positions of texts that have one answer, and are equal but for stock phrases at their ends."""
    clauses = {text: _clauses(text) for text in texts}
    uses = Counter(clause for each in clauses.values() if len(each) > 1 for clause in set(each))
    if not (stock := {clause: count for clause, count in uses.items() if count >= FEWEST_USES}):
        return
    openings = {clause.partition(" ")[0] for clause, count in stock.items() if count > MOST_REPEATS}
    endings = {clause.rpartition(" ")[2] for clause, count in stock.items() if count > MOST_REPEATS}
    by_core: dict[tuple[str, object], list[int]] = defaultdict(list)
    greeted = set()
    for position, text in enumerate(texts):
        whole = clauses[text]
        start, end = _own_part(whole, stock) if len(whole) > 1 else (0, 1)
        core = " ".join(whole[start:end])
        if len(whole) > 1:
            core = _unattached(
                core, stock, openings if not start else (), endings if end == len(whole) else ()
            )
        if core.count(" ") + 1 >= FEWEST_WORDS and len(core) >= FEWEST_LETTERS:
            by_core[core, answers[position]].append(position)
            if start:
                greeted.add((core, answers[position]))
    yield from by_core.values()
    # A greeting may run on into the message, as "Sorry to bother you, but" does.
    for core, answer in greeted:
        if same := by_core.get((core.partition(" ")[2], answer)):
            yield [same[0], by_core[core, answer][0]]


def _clauses(text: str) -> list[str]:
    return list(filter(None, _CLAUSE_END.split(text.strip().casefold())))


def _own_part(clauses: Sequence[str], stock: Mapping[str, int]) -> tuple[int, int]:
    """Where a text's clauses start and end without the stock phrases around its longest and rarest one."""
    if stock.keys().isdisjoint(clauses):
        return 0, len(clauses)
    uses = [stock.get(clause, 1) for clause in clauses]
    main = max(range(len(clauses)), key=lambda at: len(clauses[at]) / uses[at])

    def is_stock(at: int) -> bool:
        # A stock phrase is commoner than what it surrounds, and a long one clearly so.
        times = 1 if len(clauses[at]) < SHORTEST_SENTENCE else 2
        return uses[at] >= max(FEWEST_USES, times * uses[main])

    own = [at for at in range(len(clauses)) if at == main or not is_stock(at)]
    return own[0], own[-1] + 1


def _unattached(
    core: str, stock: Mapping[str, int], openings: Collection[str], endings: Collection[str]
) -> str:
    """The text less a common phrase at either end that no punctuation sets off."""
    words = core.split()
    sizes = range(min(LONGEST_PHRASE, len(words) - FEWEST_WORDS), 1, -1)

    def is_common(phrase: list[str]) -> bool:
        return stock.get(" ".join(phrase), 0) > MOST_REPEATS

    if sizes and words[-1] in endings:
        del words[len(words) - next((size for size in sizes if is_common(words[-size:])), 0) :]
    if sizes and words[0] in openings:
        del words[: next((size for size in sizes if is_common(words[:size])), 0)]
    return " ".join(words)
