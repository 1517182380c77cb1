"""The checks that need only the two commits."""

from dataclasses import astuple
from fnmatch import fnmatchcase

from promptsearch.constraints import check_constraints
from promptsearch.files import EXECUTABLE, PLAIN, decode, read_text
from promptsearch.prompt.tokens import TOKEN_COUNTER
from promptsearch.review.candidate import Candidate
from promptsearch.review.checks.check import Check, Faults, Skip, mismatches


def only_its_files(candidate: Candidate) -> Faults:
    change, location, files = candidate.change, candidate.target.location, candidate.files
    own = astuple(files)
    migrated = [change.config_path] if candidate.manifest.migration else []
    for path in change.paths:
        if path not in (*own, *migrated) and not _is_companion(candidate, path):
            yield f"{path} is not one of the candidate's files. Change it in another pull request."
    for path in own:
        if path in change.paths and change.head.mode(path) not in (PLAIN, EXECUTABLE, None):
            yield f"{path} is not a plain file."
        if location.folder and change.base.mode(path):
            yield f"{path} is already on the base branch, and a revision is never edited."
    # The base may since have changed the rest of a file that holds more than the prompt.
    original = change.base if location.folder or not change.fork.mode(location.path) else change.fork
    written = decode(location.with_prompt(original, candidate.prompt), files.prompt)
    if read_text(change.head, files.prompt) != written:
        yield f"{files.prompt} changes more than the prompt."


def _is_companion(candidate: Candidate, path: str) -> bool:
    """Whether `companions` allows this path. No pattern lets a candidate change what it was measured on."""
    target = candidate.target
    inputs = filter(None, (*target.input_paths, target.location.folder))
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
    yield from mismatches("budget.tokens", costs.tokens, candidate.prompt.tokens, "the prompt")
    if not _baseline_moved(candidate):
        baseline = candidate.target.prompt
        yield from mismatches("budget.baseline_tokens", costs.baseline_tokens, baseline.tokens, baseline.path)


def constraints_hold(candidate: Candidate) -> Faults:
    target, report = candidate.target, candidate.manifest.constraints
    if _baseline_moved(candidate):
        raise Skip("The live prompt has changed.")
    # Which cases the proposer was shown is not recorded, so copying from them is not checked again.
    if broken := check_constraints(
        target.live.with_prompt(candidate.prompt), target.live, target.settings, cases=()
    ):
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
            f"{candidate.change.base.commit[:12]}. Run the search again."
        )


def _baseline_moved(candidate: Candidate) -> bool:
    return candidate.manifest.inputs.prompt != candidate.target.prompt.digest


CHECKS = (
    Check("files", "Only the candidate's files and their companions change.", only_its_files),
    Check("tokens", "The token estimates recompute.", tokens_recount),
    Check("constraints", "The prompt meets the base branch's constraints.", constraints_hold),
    Check("freshness", "Nothing that the result depends on has changed.", not_stale),
)
