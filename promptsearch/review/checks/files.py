"""The checks that need only the two commits."""

from fnmatch import fnmatchcase

from promptsearch.constraints import check_constraints
from promptsearch.errors import InputError
from promptsearch.files import EXECUTABLE, PLAIN, Overlay, decode, read_text
from promptsearch.prompt.tokens import TOKEN_COUNTER
from promptsearch.review.candidate import Candidate
from promptsearch.review.changed_handling import changed_handling
from promptsearch.review.checks.check import Check, Faults, Skip, mismatches
from promptsearch.review.staleness import cure
from promptsearch.target_checks import check_code, check_model_is_called


def only_its_files(candidate: Candidate) -> Faults:
    change, places, files = candidate.change, candidate.target.places, candidate.files
    # The base may since have changed the rest of a file that holds more than the prompt.
    in_place = [each.path for each in places.by_name.values() if not each.folder]
    original = Overlay(
        change.base, {path: change.fork.read(path) for path in in_place if change.fork.mode(path)}
    )
    written = places.written(original, candidate.target.live, candidate.variant, files)
    own = (*written, files.manifest, files.annotation)
    migrated = [change.config_path] if candidate.manifest.migration else []
    for path in change.paths:
        if path not in (*own, *migrated) and not _is_companion(candidate, path):
            yield f"{path} is not one of the candidate's files. Change it in another pull request."
    for path in own:
        if path in change.paths and change.head.mode(path) not in (PLAIN, EXECUTABLE, None):
            yield f"{path} is not a plain file."
    if places.in_folders:
        for path in (*(files.texts[name] for name in places.in_folders), files.manifest, files.annotation):
            if change.base.mode(path):
                yield f"{path} is already on the base branch, and a revision is never edited."
    for path, content in written.items():
        if change.head.size(path) is not None and read_text(change.head, path) == decode(content, path):
            continue
        if path in files.texts.values():
            yield f"{path} changes more than the prompt."
        else:
            yield f"{path} must name the new revision, so that the texts go live together."


def _is_companion(candidate: Candidate, path: str) -> bool:
    """Whether `companions` allows this path. No pattern lets a candidate change what it was measured on."""
    target = candidate.target
    inputs = filter(None, (*target.input_paths, *(each.folder for each in target.places.by_name.values())))
    if any(f"{path}/".startswith(f"{each}/") for each in inputs):
        return False
    patterns = map(target.project.path, target.project.config.pull_request.companions)
    return any(fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*") for pattern in patterns)


def tokens_recount(candidate: Candidate) -> Faults:
    costs = candidate.manifest.budget
    if costs is None:
        yield "The manifest gives no token counts."
        return
    yield from mismatches("budget.token_counter", costs.token_counter, TOKEN_COUNTER, "this version")
    yield from mismatches("budget.tokens", costs.tokens, candidate.variant.tokens, "the prompt")
    if not _baseline_moved(candidate):
        baseline = candidate.target.live
        paths = " with ".join(text.path for _, text in baseline.texts)
        yield from mismatches("budget.baseline_tokens", costs.baseline_tokens, baseline.tokens, paths)


def constraints_hold(candidate: Candidate) -> Faults:
    target, report = candidate.target, candidate.manifest.constraints
    if _baseline_moved(candidate):
        raise Skip("The live prompt has changed.")
    rules = target.settings
    if candidate.manifest.inputs_version == 1:  # 0.1.0 took blanks as plain text
        rules = rules.model_copy(update={"intended": ("blanks",)})
    # Which cases the proposer was shown is not recorded, so copying from them is not checked again.
    if broken := check_constraints(candidate.variant, target.live, rules, cases=()):
        yield f"The prompt breaks a constraint: {broken.detail}."
    if not report.passed:
        yield "The manifest says that the constraints are not met."
    settings = (config.targets.get(target.name) for config in candidate.configs())
    if report.max_added_p95_ms not in (each.constraints.max_added_p95_ms for each in settings if each):
        yield "`constraints.max_added_p95_ms` is not the config's."


def not_stale(candidate: Candidate) -> Faults:
    if candidate.moved:
        yield (
            f"The candidate is stale: {', '.join(candidate.moved)} changed between the run and "
            f"{candidate.change.base.commit[:12]}. {cure(candidate.manifest, candidate.target)}"
        )
    is_released = candidate.manifest.inputs_version == 1  # It is held to the rules of its day.
    if not is_released and (changed := changed_handling(candidate)):
        yield f"The candidate is stale: {changed}"
    try:
        check_code(candidate.target, only_additions=is_released)
        if not is_released:
            check_model_is_called(candidate.target)
    except InputError as fault:
        yield f"The base branch does not send the prompt as it was measured. {fault}"


def _baseline_moved(candidate: Candidate) -> bool:
    return candidate.manifest.inputs.prompt != candidate.target.live.digest


CHECKS = (
    Check("files", "Only the candidate's files and their companions change.", only_its_files),
    Check("tokens", "The token estimates recompute.", tokens_recount),
    Check("constraints", "The prompt meets the base branch's constraints.", constraints_hold),
    Check("freshness", "Nothing that the result depends on has changed.", not_stale),
)
