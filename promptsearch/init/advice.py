"""What `init` tells a new user: what was found, what would get in the way, and what to do next."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from promptsearch.config.project import Project
from promptsearch.errors import InputError
from promptsearch.evalset.loading import evalset_paths
from promptsearch.evalset.reading import describe_reading
from promptsearch.init.source import Source, is_public
from promptsearch.init.workflows import models_of, secret_names
from promptsearch.ledger.branch import BRANCH
from promptsearch.review.reporting import ANNOTATION_STATUS, VERIFY_STATUS
from promptsearch.target import Target
from promptsearch.target_checks import check_sizes

LONGEST_LABEL_WORDS = 8  # A longer answer is a sentence, which a model seldom repeats word for word.


def description(target: Target) -> str:
    sizes = ", ".join(f"{size} {split}" for split, size in target.evalset.sizes().items())
    cases = ", ".join(evalset_paths(target.project, target.settings))
    heading = f"Target `{target.name}`: {target.location.path} on {cases}, with {sizes} cases."
    return "\n  ".join([heading, *describe_reading(target.evalset)])


def target_notices(target: Target) -> Iterator[str]:
    seen = target.evalset.seen
    if not (target.judged or any(case.expected or case.checks for case in seen)) and any(
        each.needs_expected for each in target.evals
    ):
        label = "Give `promptsearch label` to label a first 40 inputs"
        if not target.settings.unlabelled:
            label = (
                "Add a column `expected`, or start again with `init --unlabelled LOGS` to `label` a first 40"
            )
        yield (
            f"`{target.name}` has no expected answers. {label}. Or, for free text, have a judge grade: "
            'give `init` the options `--criteria "what a good answer is" --judge MODEL`, for a new config or with '
            "`--add`. If the answers are in a column already, name it under the target's `columns.expected`."
        )
        if not seen:
            return
    try:
        check_sizes(target, dict(target.settings.min_cases))
    except InputError as error:
        yield f"{error} Until then, `run --search-only` gives an unproven result."
    if {each.type for each in target.evals} == {"equals"}:
        words = [len(case.expected[0].split()) for case in target.evalset.tuning if case.expected]
        if not words or median(words) > LONGEST_LABEL_WORDS:
            yield (
                f"`equals` suits short answers, and the cases of `{target.name}` have "
                f"{'long ones' if words else 'none'}. Choose other `evals` in {target.project.config_path}."
            )


def workflow_notices(project: Project, source: Source) -> Iterator[str]:
    if source.doubt:
        yield (
            f"The workflows install promptsearch from {source.place}, and {source.doubt}. Commands on this "
            "machine work all the same. For GitHub, push promptsearch where the runners can read it, delete "
            ".github/workflows/promptsearch-*.yml, and run `promptsearch init --from-url URL@COMMIT`."
        )
    if any(model.base_url and not is_public(model.base_url) for model in models_of(project)):
        yield (
            "GitHub's runners cannot reach your model's base_url. Search from this machine, or change "
            "`runs-on` in the search and eval workflows to a runner that can."
        )
    if any(model.token_credential for model in models_of(project)):
        yield (
            "The search and eval workflows sign in to Azure. Give your Entra app a federated credential for "
            "this repository, and add the secrets AZURE_CLIENT_ID and AZURE_TENANT_ID."
        )


def next_steps(project: Project, config: Path, paths: Sequence[Path]) -> str:
    """Words the commands and repository settings that come next. `paths` are the files to commit."""
    base, keys = project.config.pull_request.base, secret_names(project)
    option = "" if config == Path("search.yaml") else f" --config {shlex.quote(str(config))}"
    lines = [
        f"Next, on {base}, with {' and '.join([*keys, 'GITHUB_TOKEN'])} set:",
        f"  git add {shlex.join(map(str, paths))} && git commit -m 'Add promptsearch' && git push -u origin HEAD",
        f"  promptsearch run{option}",
        f"  promptsearch open-pr{option}",
        f"  promptsearch verify{option} --pr NUMBER",
        "",
        "To leave it running on GitHub, change these repository settings:",
        '  - Actions > General: turn on "Allow GitHub Actions to create and approve pull requests".',
        *(f"  - Secrets and variables > Actions: add the secret {key}." for key in keys),
        f"  - Rules, for {base}: require the checks {VERIFY_STATUS}, {ANNOTATION_STATUS} and promptsearch/eval.",
        "    Require a review too, and that branches are up to date or pass a merge queue.",
        f"  - Rules, for {BRANCH}: restrict deletions and block force pushes.",
    ]
    return "\n".join(lines)
