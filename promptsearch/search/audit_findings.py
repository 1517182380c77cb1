"""Decides what follows from the proposer's reading of a winner's replies."""

from promptsearch.constraints import Rejection
from promptsearch.enough import FEWEST_CASES
from promptsearch.evalset.case import label_key
from promptsearch.records.manifest import AuditReport, Doubt
from promptsearch.search.audit_request import Fault, Pair, Reading
from promptsearch.search.replies import GOOD_SCORE
from promptsearch.stats.labels import sign_test
from promptsearch.target import Target

BY_CHANCE = 0.05
"""Five replies against none is the least that is beyond this."""
MOSTLY_SAME, FEWEST_GAINS = 0.8, 5
"""A gain is one of wording if the replies are the same in so many of at least so many cases that gained."""
SHORTER = 2 / 3
"""To say the same in this part of the length is a gain: it costs less, and a program can read it."""
MOST_DOUBTS = 3


def clear_objection(reading: Reading) -> Rejection | None:
    """Objects if the winner has the worse replies beyond chance: overall, or by one fault that the evals pass."""
    faults = reading.faults.values()
    overall = Fault(set().union(*(f.of_old for f in faults)), set().union(*(f.of_new for f in faults)))
    if _is_beyond_chance(overall):
        commonest = max(reading.faults, key=lambda description: len(reading.faults[description].of_new))
        return _worse(commonest, Fault(of_new=overall.of_new - overall.of_old), reading)
    clear = (each for each in doubts(reading).items() if _is_beyond_chance(each[1]))
    return next((_worse(*each, reading) for each in clear), None)


def last_objection(reading: Reading, target: Target) -> Rejection | None:
    """Objects to a rare fault of the winner's alone, or to a gain in wording. Chance cannot test those."""
    if not reading.is_careful:
        return None
    for description, fault in doubts(reading).items():
        if len(fault.of_new) >= FEWEST_CASES and not fault.of_old:
            return _worse(description, fault, reading)
    if target.rule.tolerance or "answer_form" in target.settings.intended:
        return None
    gained = [pair for pair in reading.pairs if pair.is_gain]
    same = [pair for pair in gained if pair.case in reading.same and not _wording_matters(pair, target)]
    if len(gained) < FEWEST_GAINS or len(same) < MOSTLY_SAME * len(gained):
        return None
    return Rejection(
        "wording",
        f"in {len(same)} of {len(gained)} cases that gain, the proposer finds its reply no better than the live "
        "prompt's, and only worded otherwise",
    )


def doubts(reading: Reading) -> dict[str, Fault]:
    """The faults that are commoner in the winner's replies, counting those of its replies that the evals pass."""
    outweighed = set().union(*(fault.of_old for fault in reading.faults.values()))
    passed = {pair.case for pair in reading.pairs if pair.new.score >= GOOD_SCORE} - outweighed
    unseen = {name: Fault(each.of_old, each.of_new & passed) for name, each in reading.faults.items()}
    by_size = sorted(unseen.items(), key=lambda item: -len(item[1].of_new))
    return {name: fault for name, fault in by_size if len(fault.of_new) > len(fault.of_old)}


def report_of(reading: Reading, target: Target) -> AuditReport:
    """What the reviewer is told of a winner that passed. A description may quote a case."""
    if not reading.is_careful:
        return AuditReport()
    may_quote = target.project.config.pull_request.show_cases
    found = [
        Doubt(fault=name if may_quote else "", replies=len(fault.of_new), baseline=len(fault.of_old))
        for name, fault in doubts(reading).items()
    ]
    return AuditReport(compared=len(reading.pairs), doubts=tuple(found[:MOST_DOUBTS]))


def _wording_matters(pair: Pair, target: Target) -> bool:
    """Whether other words for the same are a gain: a bare label, which a program reads, or a far shorter reply."""
    old, new = pair.old.output.text, pair.new.output.text
    return label_key(new) in target.evalset.labels or len(new) <= SHORTER * len(old)


def _is_beyond_chance(fault: Fault) -> bool:
    """A pair with both replies named is a tie."""
    return sign_test(len(fault.of_new - fault.of_old), len(fault.of_old - fault.of_new)) <= BY_CHANCE


def _worse(description: str, fault: Fault, reading: Reading) -> Rejection:
    return Rejection(
        "audit",
        f"the proposer, not told whose they are, finds {len(fault.of_new)} of {len(reading.pairs)} replies worse "
        f"than today's, though the evals do not: {description.rstrip('.')}",
    )
