"""Makes one seed's trials, and rejects those that break a constraint or repeat another."""

from collections.abc import Sequence

from promptsearch.constraints import Rejection
from promptsearch.errors import InputError
from promptsearch.search.logbook import Logbook
from promptsearch.search.objections import objection_to_text
from promptsearch.search.offered_labels import objection_to_lost_label
from promptsearch.search.proposal_reply import Draft
from promptsearch.search.proposer import Proposer
from promptsearch.search.trial import PROBE, SeedTrial
from promptsearch.target import Target
from promptsearch.variant import Variant


class Admission:
    """Knows every variant that the seed has tried, so that none is paid for twice."""

    def __init__(self, target: Target, log: Logbook, proposer: Proposer) -> None:
        self._target, self._log, self._proposer = target, log, proposer
        self._trials = {trial.variant: trial for trial in log.trials}
        self._probes: dict[Variant, SeedTrial] = {}

    def known(self, variant: Variant) -> SeedTrial | None:
        return self._trials.get(variant)

    def probe(self, variant: Variant) -> SeedTrial | None:
        """Makes a trial that is scored and not recorded. None if it breaks a constraint."""
        if known := self._trials.get(variant) or self._probes.get(variant):
            return None if known.fate == "rejected" else known
        if self._objection(variant):
            return None
        return self._probes.setdefault(variant, SeedTrial(PROBE, variant))

    def admit(
        self, parents: Sequence[SeedTrial], origin: str, variant: Variant, rejection: Rejection | None = None
    ) -> SeedTrial:
        """Records a new trial. It comes back rejected if it may not be scored."""
        trial = SeedTrial(len(self._log.trials), variant, tuple(parents), origin)
        self._log.trials.append(trial)
        rejection = rejection or self._objection(variant)
        if not rejection and (twin := self._trials.get(variant)):
            repeated = f"trial {twin.number}" if twin.number else "the baseline"
            rejection = Rejection("duplicate", f"it repeats {repeated}")
        if rejection:
            self._log.reject(trial, rejection)
            return trial
        self._trials[variant] = trial
        if probe := self._probes.pop(variant, None):
            trial.results = probe.results
        return trial

    def admit_draft(
        self, parents: Sequence[SeedTrial], origin: str, text: str | None, draft: Draft
    ) -> SeedTrial:
        """Records the first parent with one text revised, also when no valid text can be made of the draft."""
        parent = parents[0].variant
        try:
            revised = parent.text(text).revise(draft.instructions, draft.examples)
        except InputError as error:
            trial = SeedTrial(
                len(self._log.trials), parent, tuple(parents), origin, rejected_text=draft.instructions
            )
            self._log.trials.append(trial)
            fault = str(error).partition(": ")[2].rstrip(".")
            self._log.reject(trial, draft.rejection or Rejection("template_tags", f"it is {fault}"))
            return trial
        return self.admit(parents, origin, parent.with_prompt(revised, text), draft.rejection)

    def _objection(self, variant: Variant) -> Rejection | None:
        rejection = objection_to_text(variant, self._target, self._proposer.shown)
        rejection = rejection or objection_to_lost_label(variant, self._target)
        return rejection or self._proposer.examples.objection(variant.prompt)
