"""The checks that hold a manifest against the ledger."""

from promptsearch.config.evals import FIELD_MARK
from promptsearch.config.migration import migrated_config
from promptsearch.config.project import read_project
from promptsearch.evalset.case import normalise
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.evalset.splits import Evalset
from promptsearch.files import decode, read_text
from promptsearch.ledger.exposure import case_hashes, exposed, sketched
from promptsearch.ledger.measured import measured_hashes
from promptsearch.ledger.recorded import recorded_scores, versions_of
from promptsearch.prompt.blocks import fold
from promptsearch.records.manifest import Claims, Scores
from promptsearch.records.record import ANCHOR, BASELINE, seed_name
from promptsearch.review.checks.check import Check, Faults, Skip, mismatches
from promptsearch.review.checks.trace import Trace
from promptsearch.review.winner import edited_texts
from promptsearch.stats.decision import choose
from promptsearch.stats.intervals import differences
from promptsearch.stats.rows import gain_over_rows, loss_over_rows
from promptsearch.stats.unearned import more_cut_off, unearned_gains
from promptsearch.terminal import shorten
from promptsearch.verdict.phrases import blocked_as

_TERMS = ("drift", "migration")
_SCORES = ("baseline", "winners", "gain", "evals")
_SELECTION = ("rule", "selection_axis", "finalists")
_KEPT_BY_A_REFRESH = ("chosen", "finalists", "convergent", "seeds", "proposer", "family", "strict_resolution")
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
    if candidate.variant.digest != opening.prompts[opening.chosen]:
        other = next(
            (name for name, each in opening.prompts.items() if each == candidate.variant.digest), None
        )
        what = (
            f"is the text of {other}, not of {opening.chosen}" if other else "was edited after it was scored"
        )
        edited = edited_texts(candidate.variant, candidate.manifest)
        paths = " or ".join(candidate.variant.text(name).path for name in edited)
        yield f"{paths} {what}. Restore it, or prove your own text with `run --candidate`."
    elif not candidate.moved and candidate.manifest.texts != candidate.target.text_records(candidate.variant):
        yield "`texts` does not describe the base branch's texts and the candidate's."
    yield from _fields(trace, "prompt_digest")


def scores_follow(trace: Trace) -> Faults:
    yield from _score_fields(trace, *_SCORES)
    baseline, chosen = (trace.scoring.scores[name] for name in (BASELINE, trace.scoring.opening.chosen))
    if gained := len(unearned_gains(chosen.cases, baseline.cases, blocked=baseline.blocked or ())):
        yield f"The prompt gains on {gained} cases on which the baseline's reply was {blocked_as(trace.claims)}."
    cut_off = more_cut_off(chosen.cut_off or (), baseline.cut_off or ()) if chosen.judge else []
    if gained := len(unearned_gains(chosen.cases, baseline.cases, cut_off=cut_off)):
        yield f"The prompt gains on {gained} cases on which the judge saw a reply that was cut off."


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
    yield from _choice_was_kept(trace)


def _choice_was_kept(trace: Trace) -> Faults:
    """A refresh makes no choice of its own: it repeats that of the run which it names."""
    opening = trace.scoring.opening
    for run_id in filter(None, dict.fromkeys([opening.refreshes, trace.candidate.manifest.refreshes])):
        first = trace.log.find_run(run_id)
        if not first or first.opening.prompts.get(first.opening.chosen) != opening.prompts[opening.chosen]:
            yield f"It refreshes run `{run_id}`, which did not choose this prompt."
        elif run_id == opening.refreshes:
            for name in _KEPT_BY_A_REFRESH:
                yield from mismatches(
                    name, getattr(opening, name), getattr(first.opening, name), "its first run"
                )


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
    yield from _second_rolls(trace)


def _second_rolls(trace: Trace) -> Faults:
    log, scoring, opening = trace.log, trace.scoring, trace.scoring.opening
    versions = versions_of(scoring)
    first = log.same_as(opening, versions)[0]
    if opening.rechecks:
        if opening.rechecks != log.proposal_rechecked_by(opening, scoring):
            yield "It spent no scoring, but rechecks no proposal."
    elif first.hash != scoring.hash:
        yield f"This is a second roll: run `{first.opening.run_id}` had already judged this prompt."
    recorded = recorded_scores(opening, log.finished_before(scoring), versions)
    rolled = {
        position
        for name in (BASELINE, opening.chosen)
        for position, (entry, there) in recorded[name].items()
        if position < scoring.size and scoring.scores[name].cases[position] != entry.cases[there]
    }
    if rolled:
        yield f"This is a second roll on {len(rolled)} cases, whose scores the ledger had already."


def holdout_was_unseen(trace: Trace) -> Faults:
    candidate, opening = trace.candidate, trace.scoring.opening
    target, cases = candidate.target, opening.cases
    if candidate.moved:
        raise Skip("The candidate is stale.")
    evalset = target.evalset.for_version(opening.schema_version)
    for split, logged, found in (
        ("tuning", cases.tuning, [case.hash for case in evalset.tuning]),
        ("validation", cases.validation, [case.hash for case in evalset.validation]),
    ):
        if set(logged.split()) != set(found):
            yield f"The logged {split} cases are not the evalset's."
    scored = set(cases.holdout.split())
    holdout = evalset.holdout.without(set(cases.left_out.split()))
    logged_holdout = (opening.holdout_digest, scored, set(cases.left_out.split()))
    if logged_holdout != (holdout.digest, set(holdout.hashes), set(holdout.left_out)):
        yield "The logged holdout is not the evalset's."
    elif any(
        (entry.clusters, entry.must_not_regress)
        != (holdout.clusters[: trace.scoring.size], holdout.must_not_regress)
        for entry in trace.scoring.scores.values()
    ):
        yield "The logged clusters or must-not-regress cases are not the evalset's."
    elif opening.schema_version > 1:
        yield from _holdout_was_whole(trace, holdout)
    seen = {
        "also stand in another split": {*cases.tuning.split(), *cases.validation.split()},
        "were used in an earlier search": _used_earlier(trace, evalset),
        "are quoted in the live prompt, a rubric or a seen case": _quoted(trace, holdout),
    }
    for how, hashes in seen.items():
        if count := len(scored & hashes):
            yield f"{count} of the scored cases {how}."
    if len(holdout) < target.settings.min_cases.holdout:
        yield f"Only {len(holdout)} cases were scored; the least is {target.settings.min_cases.holdout}."


def _quoted(trace: Trace, holdout: SealedHoldout) -> set[str]:
    """Version 1 left out only the cases that stand whole in the prompt, with their punctuation."""
    content = trace.candidate.target.live.content
    quoted = set(holdout.unquoted_by(content, trace.candidate.target.rubrics).left_out)
    if trace.scoring.opening.schema_version > 1:
        return quoted
    text = normalise(content)
    return quoted - holdout.where(lambda case: any(normalise(each) not in text for each in case.passages))


def _used_earlier(trace: Trace, evalset: Evalset) -> set[str]:
    """Version 1 left out the seen cases themselves. Later ones leave out their whole clusters."""
    if trace.scoring.opening.schema_version == 1:
        return exposed(evalset, trace.log.sightings(trace.scoring))
    return set(trace.log.unseen(evalset, trace.scoring).left_out)


def _holdout_was_whole(trace: Trace, holdout: SealedHoldout) -> Faults:
    """No case was dropped without cause, and what later runs and the label guard rely on is true."""
    target, scoring, opening = trace.candidate.target, trace.scoring, trace.scoring.opening
    evalset, cases = target.evalset, opening.cases
    due = trace.log.unseen(evalset, scoring).unquoted_by(target.live.content, target.rubrics)
    if dropped := len(set(due.hashes) - set(holdout.hashes)):
        yield f"{dropped} unseen cases were left out."
    labels = holdout.label_positions(evalset.guarded_labels)
    if not opening.has_all_fields:
        labels = {
            label: at
            for label, at in labels.items()
            if label in opening.labels or not label.startswith(FIELD_MARK)
        }
    if opening.labels != labels:
        yield "The logged labels are not the evalset's."
    if opening.traits not in (None, holdout.trait_positions(evalset.guarded_traits)):
        yield "The logged traits are not the evalset's."
    # An opening may sketch again what an earlier entry has sketched, but may leave out nothing else.
    may_lack = sketched(trace.log.sightings(scoring)) - cases.sketch_by_hash.keys()
    true = case_hashes(evalset, holdout, may_lack)
    if (cases.seen_ids, cases.seen_templates, cases.sketch_by_hash, cases.formerly, cases.measured) != (
        true.seen_ids,
        true.seen_templates,
        true.sketch_by_hash,
        trace.log.former_hashes(holdout, scoring),
        measured_hashes(target, holdout, target.live.variables),
    ):
        yield "The logged hashes of the cases are not the evalset's."
    old, new = scoring.scores[BASELINE].cases, scoring.scores[opening.chosen].cases
    quoted = holdout.copied_into(trace.candidate.variant.content, by_hand=not opening.seeds)
    if copied := len(unearned_gains(new, old, quoted=quoted)):
        yield f"The prompt gains on {copied} cases that it quotes."
    # Repeating a case makes no candidate stale, so today's weights may not be the logged ones.
    over_rows = gain_over_rows(evalset.weights_of(holdout), dict(enumerate(differences(new, old))))
    for loss in loss_over_rows(over_rows, opening.rule.bar):
        yield f"On the base branch's rows, {loss}."


def convergence_holds(trace: Trace) -> Faults:
    """The other seeds' texts are not kept, so which of them agreed is taken from the opening."""
    candidate, opening = trace.candidate, trace.scoring.opening
    yield from _fields(trace, "convergent_instructions")
    for each in opening.convergent:
        quoted, seeds = f'"{shorten(each.text, 60)}"', set(map(seed_name, each.seeds))
        if fold(each.text) not in fold(candidate.variant.content):
            yield f"{quoted} is not in the prompt."
        elif not candidate.moved and fold(each.text) in fold(candidate.target.live.content):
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
        "anchor_prompt", candidate.manifest.anchor_prompt, anchor and anchor.prompt.text, "the base branch"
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
