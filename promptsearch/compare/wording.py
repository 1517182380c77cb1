"""A comparison in words: one table and its notes, for the terminal, a comment and the page."""

from collections.abc import Callable, Sequence

from promptsearch import terminal
from promptsearch.compare.result import ComparedCase, Comparison, Row, SideDifference
from promptsearch.review import markdown
from promptsearch.verdict.phrases import count

HEADER = (
    *("Variant", "Score", "Change", "95% interval", "Finding", "Fixed", "Broken"),
    *("Tokens", "Per 1,000 calls", "p95 latency"),
)
CASES_SHOWN = 3
"""Of the broken cases and of the fixed ones. The JSON and the page have them all."""

Quote = Callable[[str], str]


def table(comparison: Comparison, quote: Quote = str) -> list[tuple[str, ...]]:
    """A row for each side. `quote` escapes its name."""
    return [
        (quote(row.name), terminal.percent(row.score), *_change(row.difference), *_costs(row))
        for row in comparison.rows
    ]


def notes(comparison: Comparison, quote: Quote = str) -> list[str]:
    """What a reader must know to weigh the table."""
    found, rivals = [], comparison.differences
    if unclear := [each.detectable for _, each in rivals if each.finding == "cannot tell"]:
        found.append(
            f'"Cannot tell" does not mean equal: {count(comparison.cases, "case")} can see a difference of about '
            f"{max(unclear) * 100:.0f} points or more."
        )
    if comparison.tolerance:
        found.append(f"A loss counts as worse beyond the tolerance of {comparison.tolerance * 100:g} points.")
    best, lead = max(rivals, key=lambda pair: pair[1].gain, default=(None, None))
    if best and lead and lead.gain > 0 and len(rivals) > 1:
        found.append(
            f"The lead of {quote(best.name)} is flattered: it is the best of {len(rivals)} rivals on the same "
            "cases, so part of it is luck."
        )
    for row, difference in rivals:
        # A label is a user's text, so the whole clause is escaped.
        falls = (*difference.fallen_labels, *difference.fallen_traits)
        found += [f"With {quote(row.name)}, {quote(fall)}." for fall in falls]
    for row in comparison.rows:
        if row.cut_off:
            found.append(f"{quote(row.name)} was cut off at max_tokens {count(row.cut_off, 'time')}.")
        if row.blocked:
            times = count(row.blocked, "time")
            found.append(f"{quote(row.name)} got a refused, filtered or empty reply {times}, which scores 0.")
    return found


def heading(comparison: Comparison) -> str:
    repeats = max(row.repeats for row in comparison.rows)
    return count(comparison.cases, f"{comparison.split} case") + (
        f", {repeats} repeats" if repeats > 1 else ""
    )


def kind_of(case: ComparedCase) -> str:
    return "broken, and guarded" if case.breaks_guard else case.kind


def as_lines(comparison: Comparison) -> list[str]:
    """For the terminal."""
    first = comparison.rows[0].name
    lines = [*terminal.aligned([HEADER, *table(comparison)]), *notes(comparison)]
    for row, difference in comparison.differences:
        shown = _selection(difference.cases)
        if shown:
            lines += ["", f"Cases that differ between {first} and {row.name}:"]
        for case in shown:
            sides = [
                (f"{name}:", f"{each.score:.2g}", terminal.one_line(each.output) or "(no output)")
                for name, each in ((first, case.before), (row.name, case.after))
            ]
            expected = (
                [("expected:", "", terminal.one_line(" / ".join(case.expected)))] if case.expected else []
            )
            lines.append(f"  {kind_of(case)}: {case.place}: {terminal.one_line(case.input)}")
            lines += [f"    {line}" for line in terminal.aligned([*expected, *sides])]
        if more := len(difference.cases) - len(shown):
            lines.append(f"  And {more:,} more; --json lists them all.")
    return lines


def as_markdown(comparison: Comparison, *, with_cases: bool) -> str:
    """For a comment or a step summary."""
    code = markdown.code
    parts = [markdown.table(HEADER, table(comparison, code)), *notes(comparison, code)]
    for row, difference in comparison.differences if with_cases else ():
        if not (shown := _selection(difference.cases)):
            continue
        header = ("", "Case", "Expected", code(comparison.rows[0].name), code(row.name))
        texts = (
            (case.input, " / ".join(case.expected), case.before.output, case.after.output) for case in shown
        )
        rows = ((kind_of(case), *map(code, each)) for case, each in zip(shown, texts, strict=True))
        summary = f"{len(shown)} of the {count(len(difference.cases), 'case')} that changed"
        parts += [f"<details><summary>{summary}</summary>", markdown.table(header, rows), "</details>"]
    return markdown.paragraphs(*parts)


def _selection(cases: Sequence[ComparedCase]) -> list[ComparedCase]:
    """The largest losses, then the largest gains."""
    broken = [case for case in cases if case.kind == "broken"]
    fixed = [case for case in reversed(cases) if case.kind == "fixed"]
    return broken[:CASES_SHOWN] + fixed[:CASES_SHOWN]


def _change(difference: SideDifference | None) -> tuple[str, ...]:
    if difference is None:
        return ("",) * 5
    gain, interval = f"{terminal.points(difference.gain)} pts", terminal.interval(difference.interval)
    return gain, interval, difference.finding, f"{difference.fixed:,}", f"{difference.broken:,}"


def _costs(row: Row) -> tuple[str, ...]:
    latency = "not timed" if row.p95_ms is None else f"{row.p95_ms:,.0f} ms"
    return f"{row.tokens:,}", terminal.dollars(row.cost_per_1k_usd), latency
