"""The loop of `reflect`: propose from failures, keep the edits that pay, undo those that harm."""

import math
from collections.abc import Sequence

from promptsearch.budget.meter import OutOfBudget
from promptsearch.edits import Edit, apply, edits_between
from promptsearch.evalset.case import Case
from promptsearch.prompt.blocks import fold
from promptsearch.search.algorithms.reflect.audit import SENTINELS, Auditor
from promptsearch.search.algorithms.reflect.credit import Finding, examine
from promptsearch.search.algorithms.reflect.failures import Failures
from promptsearch.search.algorithms.reflect.outlook import Outlook, Promise
from promptsearch.search.algorithms.reflect.proof import holds_again
from promptsearch.search.harness import Search
from promptsearch.search.proposal_request import excerpt
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.intervals import mean

WIDTH = 2
"""Proposals per round."""
PATIENCE = 8
"""Rounds without a new leader after which the seed stops."""
ROUND_CASES = 150
"""About what a round of full width scores."""
STRONG = 0.45
"""A child that fixes this share of the failures it meets is considered whole, too."""
RECHECKED_FIXES = 6


class Climb:
    def __init__(self, search: Search, outlook: Outlook) -> None:
        self._search, self._outlook = search, outlook
        self._failures = Failures(search, outlook)
        self._auditor = Auditor(search, outlook)
        self._level = 1 - outlook.shortfall(outlook.cases)
        self._harmful: set[str] = set()
        self._specialists: list[Finding] = []
        """Dropped children, kept for the cases that they lead on."""

    async def run(self) -> str:
        search, idle = self._search, 0
        try:
            while idle < PATIENCE:
                is_tight = search.trials_left <= WIDTH or search.affordable(search.leader) < ROUND_CASES
                groups = await self._failures.pick(1 if is_tight else WIDTH)
                if not self._outlook.shortfall(self._outlook.cases):
                    return "no tuning case fails"
                idle = 0 if groups and await self._round(groups, is_stuck=idle > 1) else idle + 1
                if idle == 1:
                    await self._review()
        except OutOfBudget:
            await self._review()  # what cannot pay for a proposal may still pay for this
            raise
        return f"{PATIENCE} rounds in a row gained nothing"

    async def _round(self, groups: Sequence[Sequence[Case]], *, is_stuck: bool) -> bool:
        search = self._search
        parents = [search.leader] * len(groups)
        if is_stuck and (specialist := self._specialist()):
            parents[-1] = specialist
        proposals = await search.propose_all(list(zip(parents, groups, strict=True)))
        usable = [(self._salvage(child), shown) for child, shown in zip(proposals, groups, strict=True)]
        findings = await examine(search, self._outlook, [(child, shown) for child, shown in usable if child])
        candidate, promises = await self._best_of(findings)
        if candidate and not await holds_again(search, candidate, promises):
            search.drop(candidate, "its fixes did not show on a second repeat")
            candidate = None
        has_led = candidate is not None and await self._put_forward(candidate, promises)
        for finding in (each for each in findings if each.child.fate == "open"):
            fixes = f"it fixed {len(finding.fixed)} of {len(finding.tested)} failures"
            is_source = has_led and bool(finding.promises)
            search.drop(finding.child, fixes + ("; the edits that did so were kept" if is_source else ""))
            self._specialists += [] if is_source else [finding]
        return has_led

    async def _review(self) -> None:
        """Audits the leader again: harm may have slipped past the last sentinels."""
        if len(self._outlook.line) > 1:
            await self._put_forward(self._search.leader, [])

    def _specialist(self) -> SeedTrial | None:
        """The dropped child that leads on most cases: a second try may mend what it got wrong."""
        leads = [sum(f.child.score(c) > self._outlook.score(c) for c in f.fixed) for f in self._specialists]
        return self._specialists.pop(leads.index(max(leads))).child if max(leads, default=0) > 1 else None

    def _salvage(self, child: SeedTrial) -> SeedTrial | None:
        """The child, less any block that copies a case or is known to do harm."""
        search, leader = self._search, self._search.leader
        if child.fate == "rejected" and child.reason != "copied_case":
            return None
        text = leader.prompt.instructions
        edits = edits_between(text, child.prompt.instructions)
        clean = [edit for edit in edits if fold(edit.new or "") not in self._harmful]
        if child.fate == "rejected":
            clean = [edit for edit in clean if search.probe(leader, apply(text, [edit]))]
        elif clean == edits:
            return child
        search.drop(child, "it repeats an edit that did harm")
        return self._combine([child], "trim", apply(text, clean))

    async def _best_of(self, findings: Sequence[Finding]) -> tuple[SeedTrial | None, list[Promise]]:
        """The leader with every edit that pays; or a whole child, when its edits only work together."""
        search, text = self._search, self._search.leader.prompt.instructions
        sources = [finding.child for finding in findings if finding.promises]
        promises = [promise for finding in findings for promise in finding.promises]
        kept = [edit for promise in promises for edit in promise.edits]
        merged = self._combine(sources, "merge" if len(sources) > 1 else "trim", apply(text, kept))
        best = max(findings, key=lambda finding: len(finding.fixed), default=None)
        if best and best.fixed and (len(best.fixed) >= STRONG * len(best.tested) or (kept and not merged)):
            rival, sample = (
                merged or search.leader,
                [*best.fixed][:: math.ceil(len(best.fixed) / RECHECKED_FIXES)],
            )
            await search.score(rival, sample)
            if sum(rival.score(case) < best.child.score(case) for case in sample) > 0.6 * len(sample):
                if merged and merged is not best.child:
                    search.drop(merged, "it lost the fixes of the proposal that it came from")
                edits = edits_between(text, best.child.prompt.instructions)
                return best.child, [self._outlook.promise(edits, best.child, [*best.fixed])]
        return merged, promises

    async def _put_forward(self, candidate: SeedTrial, promises: Sequence[Promise]) -> bool:
        search, outlook = self._search, self._outlook
        edits = edits_between(search.leader.prompt.instructions, candidate.prompt.instructions)
        if search.affordable(candidate) < SENTINELS and any(edit.old for edit in edits):
            search.drop(
                candidate, "it changes blocks that worked, and too little budget is left to check that"
            )
            return False
        standing = outlook.promises
        outlook.promises = [*standing, *promises]
        try:
            if harmful := await self._auditor.harmful_edits(candidate, sum(each.gain for each in promises)):
                search.drop(candidate, "an edit in it breaks more than it fixes")
                self._forswear(harmful)
                text = apply(candidate.prompt.instructions, [edit.undone() for edit in harmful])
                candidate = self._combine([candidate], "prune", text) or search.leader
        except OutOfBudget:
            if candidate is search.leader:
                raise
        gain = sum(promise.gain for promise in promises if promise in outlook.promises)
        detail = f"it should fix about {gain:.0f} tuning cases" if gain else "it undoes an edit that did harm"
        level = mean(
            candidate.score(c) if c in candidate.results else outlook.score(c) for c in outlook.cases
        )
        if candidate is search.leader or not await search.lead(candidate, detail, level - self._level):
            outlook.promises = [promise for promise in outlook.promises if promise in standing]
            return False
        outlook.line.append(candidate)
        self._level = level
        return True

    def _forswear(self, edits: Sequence[Edit]) -> None:
        for promise in [each for each in self._outlook.promises if each.rests_on(edits)]:
            self._outlook.promises.remove(promise)
            self._failures.give_up(promise.cases)
        for block in filter(None, (edit.new for edit in edits)):
            self._harmful.add(fold(block))
            self._search.proposer.teach(f'This broke more cases than it fixed: "{excerpt(block, 200)}"')

    def _combine(self, sources: Sequence[SeedTrial], origin: str, text: str) -> SeedTrial | None:
        """A candidate with this text, unless that is the leader's, is rejected, or no trial is left."""
        search = self._search
        if fold(text) == fold(search.leader.prompt.instructions):
            return None
        if same := next((t for t in sources if t.fate == "open" and t.prompt.instructions == text), None):
            return same
        trial = search.derive(sources, origin, instructions=text) if search.trials_left else None
        return trial if trial and trial.fate != "rejected" else None
