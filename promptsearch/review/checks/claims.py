"""The checks that hold a manifest against the ledger."""

from promptsearch.config.migration import migrated_config
from promptsearch.config.project import read_project
from promptsearch.files import decode, read_text
from promptsearch.prompt.blocks import fold
from promptsearch.records.manifest import Claims, Scores
from promptsearch.records.record import ANCHOR, seed_name
from promptsearch.review.checks.check import Check, Faults, Skip, mismatches
from promptsearch.review.checks.trace import Trace
from promptsearch.stats.decision import choose
from promptsearch.terminal import shorten

_TERMS = ("drift", "migration")
_SCORES = ("baseline", "winners", "gain", "evals")
_SELECTION = ("rule", "selection_axis", "finalists")
_CHECKED_BY_NAME = {
    "schema_version",  # by reading the manifest
    "prompt_digest",
    "scores",
    "verdict",
    "holdout_scorings_used",
    "convergent_instructions",
    *_SELECTION,
    *_TERMS,
}


def prompt_was_chosen(trace: Trace) -> Faults:
    candidate, opening = trace.candidate, trace.scoring.opening
    if candidate.prompt.digest != opening.prompts[opening.chosen]:
        other = next(
            (name for name, each in opening.prompts.items() if each == candidate.prompt.digest), None
        )
        what = (
            f"is the text of {other}, not of {opening.chosen}" if other else "was edited after it was scored"
        )
        yield f"{candidate.files.prompt} {what}. Restore it, or propose your own text without a manifest."
    yield from _fields(trace, "prompt_digest")


def scores_follow(trace: Trace) -> Faults:
    yield from _score_fields(trace, *_SCORES)


def interval_follows(trace: Trace) -> Faults:
    yield from _score_fields(
        trace, *(name for name in Scores.model_fields if name not in (*_SCORES, "proposed"))
    )


def verdict_is_proposed(trace: Trace) -> Faults:
    yield from _fields(trace, "verdict")
    if (verdict := trace.claims.verdict) != "proposed":
        yield f"A run whose verdict is `{verdict}` proposes nothing."


def selection_follows(trace: Trace) -> Faults:
    opening = trace.scoring.opening
    yield from _fields(trace, *_SELECTION)
    yield from _score_fields(trace, "proposed")
    if not opening.rule.has_terms_of(declared := trace.candidate.target.rule):
        yield from mismatches("rule", opening.rule, declared, "the base branch's config")
    if (due := choose(opening.finalists, opening.rule)) != opening.chosen:
        yield f"The run chose {opening.chosen}, but its validation scores choose {due or 'none'}."
    if opening.finalists[opening.chosen].tokens != trace.scoring.scores[opening.chosen].tokens:
        yield "The choice was made on a token count that is not the prompt's."


def within_budget(trace: Trace) -> Faults:
    yield from _fields(trace, "holdout_scorings_used")
    used, allowed = (
        trace.claims.holdout_scorings_used,
        trace.candidate.manifest.holdout_scorings_per_quarter,
    )
    if allowed not in (config.holdout.scorings_per_quarter for config in trace.candidate.configs()):
        yield "`holdout_scorings_per_quarter` is not the config's."
    elif used > allowed:
        yield f"This was scoring {used} of a quarter that allows {allowed}."
    first = trace.log.same_as(trace.scoring.opening)
    if first and first.hash != trace.scoring.hash:
        yield f"This is a second roll: run `{first.opening.run_id}` had already judged this prompt."


def holdout_was_unseen(trace: Trace) -> Faults:
    candidate, opening = trace.candidate, trace.scoring.opening
    target, cases = candidate.target, opening.cases
    if candidate.moved:
        raise Skip("The candidate is stale.")
    for split, logged, found in (
        ("tuning", cases.tuning, [case.hash for case in target.evalset.tuning]),
        ("validation", cases.validation, [case.hash for case in target.evalset.validation]),
    ):
        if set(logged.split()) != set(found):
            yield f"The logged {split} cases are not the evalset's."
    scored = set(cases.holdout.split())
    holdout = target.evalset.holdout.without(set(cases.left_out.split()))
    logged_holdout = (opening.holdout_digest, scored, set(cases.left_out.split()))
    if logged_holdout != (holdout.digest, set(holdout.hashes), set(holdout.left_out)):
        yield "The logged holdout is not the evalset's."
    elif any(
        (entry.clusters, entry.must_not_regress) != (holdout.clusters, holdout.must_not_regress)
        for entry in trace.scoring.scores.values()
    ):
        yield "The logged clusters or must-not-regress cases are not the evalset's."
    seen = {
        "also stand in another split": {*cases.tuning.split(), *cases.validation.split()},
        "were used in an earlier search": set(trace.log.unseen(target.evalset, trace.scoring).left_out),
        "are quoted in a prompt": holdout.quoted_in(f"{target.prompt.content}\n\n{candidate.prompt.content}"),
    }
    for how, hashes in seen.items():
        if count := len(scored & hashes):
            yield f"{count} of the scored cases {how}."
    if len(holdout) < target.settings.min_cases.holdout:
        yield f"Only {len(holdout)} cases were scored; the least is {target.settings.min_cases.holdout}."


def convergence_holds(trace: Trace) -> Faults:
    """The other seeds' texts are not kept, so which of them agreed is taken from the opening."""
    candidate, opening = trace.candidate, trace.scoring.opening
    yield from _fields(trace, "convergent_instructions")
    for each in opening.convergent:
        quoted, seeds = f'"{shorten(each.text, 60)}"', set(map(seed_name, each.seeds))
        if fold(each.text) not in fold(candidate.prompt.content):
            yield f"{quoted} is not in the prompt."
        elif not candidate.moved and fold(each.text) in fold(candidate.target.prompt.content):
            yield f"{quoted} was in the baseline already."
        if len(seeds) < 2 or not seeds <= opening.finalists.keys():
            yield f"{quoted} is not credited to two or more of the run's seeds."


def terms_were_declared(trace: Trace) -> Faults:
    """A saving was held against the right anchor, and a migration changes the model to the one scored."""
    candidate, opening = trace.candidate, trace.scoring.opening
    target, change = candidate.target, candidate.change
    yield from _fields(trace, *_TERMS)
    if candidate.moved:
        return
    anchor = target.anchor if opening.rule.objective == "cost" else None
    yield from mismatches(
        "anchor_prompt", candidate.manifest.anchor_prompt, anchor and anchor.text, "the base branch"
    )
    if opening.prompts.get(ANCHOR, opening.inputs.prompt) != target.anchor.digest:
        yield "It was not held against the prompt from before the earlier savings."
    declared = target.migrate_to.public() if target.migrate_to else None
    yield from mismatches("migration.to", opening.migrate_to, declared, "the base branch's config")
    if declared and opening.migrate_to:
        # Like the prompt's file, the config may since have changed elsewhere on the base branch.
        due = migrated_config(read_project(change.fork, change.config_path), target.name)
        if change.head.size(change.config_path) is None or read_text(
            change.head, change.config_path
        ) != decode(due, ""):
            yield f"{change.config_path} must change in just one way: `migrate_to` becomes `task`."


def provenance_follows(trace: Trace) -> Faults:
    """Every claim that no other check covers, so that a new one cannot go unchecked."""
    yield from _fields(trace, *(name for name in Claims.model_fields if name not in _CHECKED_BY_NAME))


def _fields(trace: Trace, *names: str) -> Faults:
    for name in names:
        yield from mismatches(name, getattr(trace.candidate.manifest, name), getattr(trace.claims, name))


def _score_fields(trace: Trace, *names: str) -> Faults:
    stated, true = trace.candidate.manifest.scores, trace.claims.scores
    if stated is None:
        yield "The manifest gives no scores."
        return
    for name in names:
        yield from mismatches(f"scores.{name}", getattr(stated, name), getattr(true, name))


SCORES = Check("scores", "Every score follows from the ledger.", scores_follow)
CHECKS = (
    Check("prompt", "The prompt is the one that was chosen and scored.", prompt_was_chosen),
    SCORES,
    Check("interval", "The paired interval recomputes from the scores of the cases.", interval_follows),
    Check("verdict", "The result clears the declared rule, and so does its interval.", verdict_is_proposed),
    Check("selection", "The choice follows from validation, under the config's rule.", selection_follows),
    Check("budget", "The scoring was within the quarter's budget, and no second roll.", within_budget),
    Check("splits", "The splits are the evalset's, and the holdout was unseen.", holdout_was_unseen),
    Check("convergence", "The convergent instructions are as logged, new and present.", convergence_holds),
    Check("objective", "Objective, anchor and any new model are the base branch's.", terms_were_declared),
    Check("provenance", "Models, seeds, digests and citation are as logged.", provenance_follows),
)
