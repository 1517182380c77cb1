"""Reads a target's evalset and splits it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from promptsearch.config.evalset import Columns, Lists, Pool
from promptsearch.config.project import Project
from promptsearch.config.target import TargetConfig
from promptsearch.errors import InputError
from promptsearch.evalset.bulk import without_cycle_collection
from promptsearch.evalset.case import Case, Split
from promptsearch.evalset.columns import CaseBuilder
from promptsearch.evalset.doubt_finder import DoubtFinder
from promptsearch.evalset.doubts import stray_labels
from promptsearch.evalset.giveaways import without_copies_of_answers
from promptsearch.evalset.graded_parts import with_graded_parts
from promptsearch.evalset.images import Images
from promptsearch.evalset.layout import Layout, Recipient, find_layout
from promptsearch.evalset.made_up import real_inputs
from promptsearch.evalset.names import KNOWN_NAMES, SPLIT_NAMES, is_name, listed, plain
from promptsearch.evalset.nesting import with_fields
from promptsearch.evalset.omissions import Omissions
from promptsearch.evalset.pool import needs_labels, pool_notes, with_pool
from promptsearch.evalset.promptfoo import PromptfooTests, variables_of
from promptsearch.evalset.readers.interface import FileRow, ReadOptions, within_limits
from promptsearch.evalset.reading import Reading, parts_in_words, with_reading
from promptsearch.evalset.request_settings import logged_settings
from promptsearch.evalset.splits import Evalset, split_cases
from promptsearch.evalset.tool_use import TOOLS_COLUMN, has_own_tools
from promptsearch.evalset.traits import traits_of
from promptsearch.evalset.unsent import logged_prompts, sample_of
from promptsearch.evalset.usage import conversions
from promptsearch.evalset.user_code import UserCode
from promptsearch.evalset.weights import weight_column, weighted, weights_by_key
from promptsearch.prompt.prompt import Prompt


def evalset_paths(project: Project, settings: TargetConfig) -> list[str]:
    return [project.path(file) for file in settings.evalset.by_split.values()]


def prompt_column(project: Project, settings: TargetConfig) -> str | None:
    """The name after the colon, when the target's prompt is given as `EVALSET:NAME`."""
    path, _, name = project.path(settings.prompt).partition(":")
    return name if name and path in evalset_paths(project, settings) else None


def rows_of(project: Project, settings: TargetConfig, path: str) -> Iterator[FileRow]:
    """The rows of one evalset file."""
    return within_limits(PromptfooTests(project, path, _options(project, settings), Omissions()).rows())


@without_cycle_collection()
def load_evalset(project: Project, settings: TargetConfig, prompts: Collection[Prompt]) -> Evalset:
    """Reads every file of a target's evalset, and splits the cases."""
    loader = _Loader(project, settings, prompts)
    cases: list[Case] = []
    pool = settings.unlabelled
    added = project.path(pool.labelled_file) if pool else None
    for name, file in settings.evalset.by_split.items():
        if project.path(file) != added:
            cases += loader.cases(project.path(file), SPLIT_NAMES.get(name))
    if added and project.tree.size(added) is not None:
        cases += loader.logged(added, Columns(expected="expected", split="split"))[0]
    loader.omissions.refuse_unless(settings.evalset.leave_out)
    evalset = split_cases(cases, settings.splits)
    repeats = len(cases) - len({case.key for case in cases})
    if repeats or loader.has_weights:
        evalset = replace(evalset, weights=weights_by_key(cases))
    loader.doubts.look_at_evalset(evalset, cases)
    if pool:
        evalset = loader.with_pool(evalset, cases, pool)
    lines = [f"{', '.join(paths)}: {parts}" for parts, paths in loader.paths_by_parts.items()]
    if repeats:
        lines.append(
            f"Rows that equal another count once: {repeats:,} of {len(cases):,} add nothing to a score. "
            "A prompt that is worse over all rows is not proposed."
        )
    if evalset.origin_columns:
        lines.append(
            f"Cases with the same value in {listed(evalset.origin_columns)} are one cluster. "
            "If it only sorts them, put `category` in its name."
        )
    if counts := loader.omissions.counts:
        left_out = ", ".join(f"`{name}` ({count:,})" for name, count in counts.items())
        lines.append(f"Left out, as `evalset.leave_out` asks: {left_out}.")
    lines += loader.notes
    lines += stray_labels(cases, (*evalset.tuning, *evalset.validation))
    return with_reading(
        evalset,
        Reading(
            tuple(loader.files),
            tuple(lines),
            tuple(loader.doubts.found),
            tuple(loader.unsent),
            loader.request_settings,
        ),
    )


class _Loader:
    """Makes cases of a target's files, and keeps what is to be said about them."""

    def __init__(self, project: Project, settings: TargetConfig, prompts: Collection[Prompt]) -> None:
        self._project, self._settings = project, settings
        self._variables = frozenset[str]().union(*(prompt.variables for prompt in prompts))
        self._conversions = {name: how for prompt in prompts for name, how in conversions(prompt).items()}
        self._prompts = "\n".join(prompt.content for prompt in prompts)
        self._code = UserCode(project, settings)
        self.omissions = Omissions()
        self.has_weights = False
        self.files: dict[str, None] = {}
        self.request_settings: dict[str, dict[str, Any]] = {}
        self.unsent: dict[str, None] = {}
        self.paths_by_parts: dict[str, list[str]] = {}
        self.notes: list[str] = []
        self.doubts = DoubtFinder(project.tree, settings, prompts, self._code)

    def cases(self, path: str, split: Split | None) -> list[Case]:
        settings = self._settings
        cases, rows, layout = self._built(self._rows(path), path, settings.columns, split)
        has_answers = any(case.expected for case in cases)
        answer = self._answer_in_words(layout) if has_answers else None
        self.paths_by_parts.setdefault(parts_in_words(layout, answer), []).append(path)
        if logged := logged_settings(sample_of(cases)):
            self.request_settings[path] = logged
        self.unsent |= dict.fromkeys(filter(is_name, (layout.names[column] for column in layout.unsent)))
        if layout.recipient == "model":
            self.notes += logged_prompts(cases, path)
        self.doubts.look_at_file(path, cases, rows, layout, are_lists_explained=bool(_lists(settings)))
        return self._gradable(cases, path)

    def with_pool(self, evalset: Evalset, labelled: list[Case], pool: Pool) -> Evalset:
        """Adds the pool's inputs to the holdout. What a log says of their answers is not trusted."""
        path, asks = self._project.path(pool.file), needs_labels(self._settings, labelled)
        logged, layout = self.logged(path, Columns())
        real = real_inputs(logged, " ".join([self._prompts, *evalset.labels]))
        if len(real) < len(logged):
            self.notes.append(
                f"{path}: {len(logged) - len(real):,} rows are marked as made up, and are left out. To keep them, "
                "put `__` before that column's name."
            )
        self.doubts.look_at_pool(path, real, layout)
        inputs = [
            replace(
                case,
                expected=(),
                parts=(),
                find_traits=None,
                checks=(),
                split=None,
                must_not_regress=False,
                awaits_label=asks,
            )
            for case in real
        ]
        pooled = with_pool(evalset, labelled, inputs, pool.max_inputs)
        self.notes += pool_notes(pooled, path, asks)
        return pooled

    def logged(self, path: str, fixed: Columns) -> tuple[list[Case], Layout]:
        """Makes cases of a pool's rows, which may lack columns that the config names for the evalset."""
        settings, rows = self._settings, self._rows(path)
        tops = {plain(name).partition(".")[0] for row in rows for name in row.cells}
        named = {
            role: name
            for role, name in settings.columns.named.items()
            if plain(name).partition(".")[0] in tops
        }
        cases, _, layout = self._built(rows, path, Columns(**named | fixed.named), None)
        return cases, layout

    def _built(
        self, rows: list[FileRow], path: str, columns: Columns, split: Split | None
    ) -> tuple[list[Case], list[FileRow], Layout]:
        """The cases of a file's rows, those rows with their fields as columns, and what each column is for."""
        settings, used = self._settings, self._variables
        rows = list(with_fields(rows, columns, used))
        names = dict.fromkeys(name for row in rows for name in row.cells)
        recipient = _recipient(settings)
        if own_tools := recipient == "model" and has_own_tools(rows, used):
            names = {name: None for name in names if plain(name) != TOOLS_COLUMN}
            self.notes.append(f"{path}: a case that has `tools` is sent with those.")
        images = Images(self._project.tree, path, rows, is_for_application=recipient == "application")
        layout = find_layout(names, columns, used, recipient, path, variables_of(rows))
        attached = images.attached(layout.unused) if recipient != "conversation" else []
        if attached and "input" not in layout.roles:
            columns = columns.model_copy(update={"input": layout.names[attached.pop(0)]})
            layout = find_layout(names, columns, used, recipient, path, variables_of(rows))
        if attached and recipient == "model":
            layout = replace(layout, unused=tuple(name for name in layout.unused if name not in attached))
            self.notes.append(f"{path}: the images in {layout.listed(attached)} are sent with the input.")
        layout = without_copies_of_answers(layout, rows)
        described = [
            name for name in names if name not in {*layout.roles.values(), *layout.answers, *layout.checks}
        ]
        builder = CaseBuilder(
            layout=layout,
            split=split,
            lists=_lists(settings),
            takes_last_reply=settings.columns.expected is not False,
            conversions=self._conversions,
            omissions=self.omissions,
            grades_calls=any(each.kind == "tool-call" and each.needs_expected for each in settings.evals),
            has_own_tools=own_tools,
            images=images,
            attached=tuple(attached),
            find_traits=partial(traits_of, evals=settings.evals, columns=described),
        )
        graded_by = [name for name in names if self._code.evals_read(name)]
        in_rubrics = self._code.rubric_words - {layout.roles.get("input"), *layout.answers}
        graded_by += [name for name in names if plain(name) in in_rubrics]
        cases = [with_graded_parts(builder.case(row), settings.evals, graded_by) for row in rows]

        if column := weight_column(layout, cases):
            cases, self.has_weights = weighted(cases, column), True
            self.notes.append(
                f"{path}: `{column}` changes no score, but a prompt that is worse by those weights is not proposed."
            )
        self.files |= images.files
        return cases, rows, layout

    def _rows(self, path: str) -> list[FileRow]:
        project, settings = self._project, self._settings
        options = _options(project, settings, self._variables)
        tests = PromptfooTests(project, path, options, self.omissions)
        rows = list(tests.rows())
        if any(row.promptfoo is not None for row in rows):  # flattening can multiply them
            rows = list(within_limits(rows))
        self.files |= tests.files
        self.request_settings |= {path: tests.settings} if tests.settings else {}
        if archived := sum(map(_is_archived, rows)):
            self.notes.append(f"{path}: {archived:,} archived items are skipped, as Langfuse skips them.")
            rows = [row for row in rows if not _is_archived(row)]
        if not rows:
            raise InputError(
                f"{path}: there are no cases. Add one row per case, below a header if it is a table."
            )
        if column := prompt_column(project, settings):
            return [_without(column, row) for row in rows]
        return rows

    def _answer_in_words(self, layout: Layout) -> str:
        if not layout.answers:
            return "the last `assistant` message"
        meaning = {"set": " (a list is one set)", "alternatives": " (any item of a list)", None: ""}
        return layout.listed(layout.answers) + meaning[_lists(self._settings)]

    def _gradable(self, cases: list[Case], path: str) -> list[Case]:
        """The cases, less those that nothing grades once their checks were left out."""
        if not self.omissions.counts or not all(each.needs_expected for each in self._settings.evals):
            return cases
        kept = [case for case in cases if case.expected or case.checks]
        if len(kept) < len(cases):
            self.notes.append(
                f"{path}: {len(cases) - len(kept):,} cases have no check left, and are skipped."
            )
        return kept


def _options(project: Project, settings: TargetConfig, variables: Iterable[str] = ()) -> ReadOptions:
    """How a target's files are read. The prompt's `variables` help to find a table's header."""
    stated = [name.partition(".")[0] for name in settings.columns.named.values()]
    names = (*variables, *stated, *settings.columns.named.values(), prompt_column(project, settings))
    known = KNOWN_NAMES.union(map(plain, filter(None, names)))
    return ReadOptions(settings.evalset.encoding, settings.evalset.sheet, known)


def _recipient(settings: TargetConfig) -> Recipient:
    if settings.conversation:
        return "conversation"
    return "application" if settings.application else "model"


def _lists(settings: TargetConfig) -> Lists | None:
    """What a list of answers means, if the config says."""
    grades_sets = any(each.kind == "label-set" for each in settings.evals)
    return settings.evalset.lists or ("set" if grades_sets else None)


def _is_archived(row: FileRow) -> bool:
    return row.cells.get("status") == "ARCHIVED" and "expectedoutput" in map(plain, row.cells)


def _without(column: str, row: FileRow) -> FileRow:
    return row._replace(
        cells={name: cell for name, cell in row.cells.items() if plain(name) != plain(column)}
    )
