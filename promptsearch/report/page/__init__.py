"""`report.html`: one file that needs no network. Its policy admits only its own style and script."""

import base64
import hashlib
from functools import cache
from importlib import resources
from pathlib import Path

import jinja2

from promptsearch import terminal
from promptsearch.files import write_text
from promptsearch.report import findings
from promptsearch.report.page import charts
from promptsearch.report.page.cases import case_data
from promptsearch.report.page.lineage import lineage
from promptsearch.report.page.word_diff import side_by_side
from promptsearch.review.markdown import visible
from promptsearch.runs.doubted_labels import doubted_labels
from promptsearch.runs.folder import REPORT
from promptsearch.runs.stored import StoredRun
from promptsearch.verdict import phrases


def write_page(run: StoredRun) -> Path:
    file = run.path / REPORT
    write_text(file, render(run))
    return file


def render(run: StoredRun) -> str:
    baseline, best = run.baseline, run.best_variation
    diff = side_by_side(visible(baseline.shown), visible(best.trial.shown)) if baseline and best else None
    return fill(
        "page.html",
        run=run,
        view=findings.view_of(run),
        manifest=run.manifest,
        scores=run.manifest.scores if run.manifest else None,
        verdict_chart=charts.verdict(run),
        spend_chart=charts.score_by_spend(run),
        length_chart=charts.score_by_length(run),
        worth_axis=charts.block_worth(run),
        lineages=[lineage(seed) for seed in run.seeds if seed.trials],
        diff=diff,
        data=case_data(run),
        doubted=doubted_labels(run.folder),
    )


def fill(template: str, **values: object) -> str:
    """Renders a whole page, which is given the style, the script and the policy that admits them."""
    style, script = (_asset(name) for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return _environment().get_template(template).render(values, style=style, script=script, policy=policy)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(findings=findings, phrases=phrases)
    environment.filters.update(
        percent=terminal.percent,
        points=terminal.points,
        interval=terminal.interval,
        dollars=terminal.dollars,
        number="{:,}".format,
        at="{:.2f}%".format,
        visible=visible,
    )
    return environment


def _asset(name: str) -> str:
    return (resources.files(__name__) / "templates" / name).read_text(encoding="utf-8")


def _source(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
