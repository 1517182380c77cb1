"""A run's setup. It is fixed at the start, and its digest tells whether two runs are the same one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from promptsearch import terminal, user_code
from promptsearch.budget.plan import Mode, Plan, make_plan
from promptsearch.config.migration import migrated_config
from promptsearch.config.models import ModelConfig
from promptsearch.digests import digest_data
from promptsearch.errors import InputError
from promptsearch.evalset.reading import describe_reading
from promptsearch.files import read_text
from promptsearch.ledger.log import Log
from promptsearch.models.family import compare_families
from promptsearch.models.model import Model, connect
from promptsearch.records.entries import Family, ModelSettings
from promptsearch.records.record import now
from promptsearch.records.run import Status
from promptsearch.records.run_id import for_target, next_run_id
from promptsearch.run.hand_written import read_candidate
from promptsearch.run.options import RunOptions
from promptsearch.run.parts import Parts, gather_parts
from promptsearch.runs.folder import RunFolder
from promptsearch.runtime import proving_models
from promptsearch.scoring.grader import Grader
from promptsearch.search.algorithms import Algorithm, algorithm_of
from promptsearch.stats.power import what_it_can_show
from promptsearch.stats.resolution import resolution_notes
from promptsearch.target import Target
from promptsearch.target_checks import check_model_is_called, check_sizes, check_target
from promptsearch.variant import Variant


@dataclass(frozen=True)
class Setup:
    """All that a run needs, checked as far as that is possible without git or a call."""

    plan: Plan
    models: Mapping[str, Model]
    """Those that this process may call, by role."""
    algorithm: type[Algorithm] | None
    """None with a `candidate`."""
    proposer: ModelSettings | None
    family: Family | None
    digest: str
    run_id: str | None
    """When the user or the parts gave one."""
    parts: Parts | None
    candidate: Variant | None = None
    """What a person wrote. It takes the place of the search."""
    but_proposer: str | None = None
    """The digest without the proposer, if there is one."""

    def unfinished_in(self, folder: RunFolder) -> Status | None:
        """Finds the run that this command continues."""
        status = folder.status()
        if status is None or status.state == "completed":
            return None
        if status.setup == self.identity:
            return status
        # Only a call shows a mistyped proposer, and the baseline's replies from before it are worth keeping.
        if (
            status.but_proposer
            and status.but_proposer == self._identity_but_proposer
            and folder.is_unproposed
        ):
            return status.model_copy(update={"setup": self.identity})
        return None

    def start(self, folder: RunFolder, unfinished: Status | None, log: Log | None) -> Status:
        """Continues the unfinished run, or else clears the folder and announces a new one."""
        target = self.plan.target
        if unfinished:
            terminal.note(f"Continuing run {self.run_id or unfinished.run_id} of `{target.name}`.")
            return unfinished.model_copy(update={"run_id": self.run_id or unfinished.run_id})
        taken = {status.run_id for each in folder.stored() if (status := each.status())}
        taken |= {scoring.opening.run_id for scoring in log.scorings} if log else set()
        run_id = self.run_id or for_target(next_run_id(taken), target.project.config, target.name)
        folder.archive()
        sizes = ", ".join(f"{size} {split}" for split, size in target.evalset.sizes().items())
        terminal.note(f"Run {run_id} of `{target.name}`: {sizes} cases.")
        for line in describe_reading(target.evalset):
            terminal.note(line)
        if log:
            terminal.note(what_it_can_show(log.unseen_by(target), target.rule))
        if target.settings.tolerance and not target.rule.tolerance:
            terminal.note(
                "`tolerance` has no effect without `objective: cost` or `migrate_to`: a candidate must be better."
            )
        for line in resolution_notes(list(target.judges), target.rule.resolutions, target.rule.margin):
            terminal.note(line)
        if self.family == "unchecked":
            terminal.note(
                "Whether proposer and judge share a model family is unchecked. Give each a `family`."
            )
        return Status(
            run_id=run_id,
            target=target.name,
            setup=self.identity,
            but_proposer=self._identity_but_proposer,
            started=now(),
            updated=now(),
        )

    @property
    def identity(self) -> str:
        """What makes two commands the same run. The budget is left out, so that it can be raised midway."""
        parts = self.parts.record.model_dump(mode="json") if self.parts else None
        return digest_data([self.digest, self.plan.mode, self.plan.seeds, self.plan.all_seeds, parts])

    @property
    def _identity_but_proposer(self) -> str | None:
        return self.but_proposer and replace(self, digest=self.but_proposer).identity


def set_up(target: Target, options: RunOptions) -> Setup:
    """Makes every check that needs neither git nor a model."""
    check_target(target)
    check_model_is_called(target)
    mode = _mode(options)
    check_sizes(
        target, {"tuning": 1, "validation": 1} if mode == "search_only" else dict(target.settings.min_cases)
    )
    config = target.project.config
    models = proving_models(target)
    if target.migrate_to:
        migrated_config(target.project, target.name)  # refuses a config that `open-pr` could not edit
    Grader(target)  # refuses a case that nothing can grade
    if options.candidates:
        return _for_candidate(target, options, models)
    proposer, family = _proposer_of(target, options.allow_same_family)
    if proposer:
        models["proposer"] = connect("proposer", proposer)
    algorithm = algorithm_of(target, has_proposer=proposer is not None)
    before = [
        target.name,
        _search_code(target),
        target.fingerprint().model_dump(),
        target.settings.stated(without={"models"}),
    ]
    after = [config.search.stated(without={"seeds", "budget", "concurrency"}), *target.evalset.regrouping()]
    digest = digest_data([*before, proposer.behaviour() if proposer else None, *after])
    run_id = for_target(options.run_id, config, target.name) if options.run_id else None
    public = proposer.public() if proposer else None
    seeds = options.seeds or config.search.seeds
    if mode == "final":
        parts = gather_parts(options.parts, target.name, digest, options.seeds, run_id)
        plan = make_plan(target, models, mode, (), parts.record.all_seeds)
        # The search is over, so this job needs no key for the proposer.
        scoring = {role: model for role, model in models.items() if role != "proposer"}
        return Setup(plan, scoring, algorithm, public, family, digest, parts.record.run_id, parts)
    all_seeds = (options.all_seeds or config.search.seeds) if mode == "part" else seeds
    if not set(seeds) <= set(all_seeds):
        raise InputError(
            "With --run-id this is one part of a run, and gets its seeds' share of the budget. The run's seeds are "
            f"{','.join(map(str, all_seeds))}, and --seeds names another. List them all with --all-seeds."
        )
    return Setup(
        make_plan(target, models, mode, seeds, all_seeds),
        models,
        algorithm,
        public,
        family,
        digest,
        run_id,
        None,
        but_proposer=digest_data([*before, *after]) if proposer else None,
    )


def _for_candidate(target: Target, options: RunOptions, models: Mapping[str, Model]) -> Setup:
    candidate, config = read_candidate(target, options.candidates), target.project.config
    digest = digest_data(
        [
            target.name,
            target.fingerprint().model_dump(),
            target.settings.stated(without={"models"}),
            candidate.digest,
        ]
    )
    run_id = for_target(options.run_id, config, target.name) if options.run_id else None
    if config.search.audit and target.models.proposer:
        models = {**models, "proposer": connect("proposer", target.models.proposer)}
    plan = make_plan(target, models, "whole", (), ())
    return Setup(plan, models, None, None, None, digest, run_id, None, candidate)


def _search_code(target: Target) -> list[str]:
    """Reads the user's constraint and algorithm. Loading them now refuses a wrong name before any call."""
    named = (target.settings.constraints.function, target.project.config.search.algorithm)
    references = [each for each in named if each and ".py:" in each]
    for reference in references:
        user_code.load(target.project, reference)
    return [
        read_text(target.project.tree, target.project.path(each.rpartition(":")[0])) for each in references
    ]


def _mode(options: RunOptions) -> Mode:
    if options.parts and options.search_only:
        raise InputError("--from opens the holdout and --search-only does not. Give one of them.")
    if options.search_only:
        return "part" if options.run_id else "search_only"
    return "final" if options.parts else "whole"


def _proposer_of(target: Target, allow_same_family: bool) -> tuple[ModelConfig | None, Family | None]:
    """Picks the proposer, if there is one, and says how its family compares with the judge's."""
    search = target.project.config.search
    proposer, judge = target.models.proposer, target.models.judge if target.judged else None
    if search.algorithm == "examples":
        return None, None
    if judge is None:
        return proposer, None
    if proposer is None and (target.settings.max_examples or target.rule.tolerance) and not allow_same_family:
        return None, None
    # A judge is set up to grade: the same, briefly, each time. Proposals need variety and room.
    writer = proposer or judge.model_copy(update={"temperature": None, "max_tokens": None})
    family = compare_families(writer, judge)
    if family == "same" and not allow_same_family:
        fault = (
            f"the proposer `{writer.model}` and the judge `{judge.model}` are of one model family"
            if proposer
            else f"there is no proposer, so the judge `{judge.model}` would grade its own wording"
        )
        raise InputError(
            f"{target.project.config_path}: {fault}, and a judge favours text from its own family. Set "
            "`models.proposer` to another family, or pass --allow-same-family to go on with a flagged result."
        )
    return writer, family
