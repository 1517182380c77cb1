"""A target, loaded: its live texts, its evalset, and the terms on which it is measured."""

import hashlib
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from promptsearch.config.evals import EvalConfig
from promptsearch.config.models import ModelConfig, Models
from promptsearch.config.project import Project
from promptsearch.config.target import TargetConfig
from promptsearch.dependencies import CODE_ENDINGS, Dependencies, text_of
from promptsearch.digests import digest_data
from promptsearch.evalset.loading import load_evalset
from promptsearch.evalset.reading import files_read
from promptsearch.evalset.splits import Evalset
from promptsearch.files import Tree, read_text
from promptsearch.places import Places, locate_texts
from promptsearch.prompt.checks import check_whole
from promptsearch.prompt.location import ANNOTATION_ENDING, MANIFEST_ENDING, Location, revision_number
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.settings import with_file_settings
from promptsearch.prompt.uses import Uses
from promptsearch.records.calibration import Judges, calibration_path, judges_of, resolutions_of
from promptsearch.records.entries import ModelSettings
from promptsearch.records.manifest import Manifest, TextRecord
from promptsearch.records.record import VERSION
from promptsearch.records.terms import Fingerprint, Rule
from promptsearch.variant import OLD_TASK, Variant

SAMPLED_REPEATS = 3
"""Averaging three scores removes two thirds of a sampling model's variance; more buys little."""


@dataclass(frozen=True)
class Target:
    """One entry of the config's `targets`, with its files read."""

    name: str
    project: Project
    places: Places
    live: Variant
    """The live texts on the task model, from which a search starts. In a migration that is the new model."""
    evalset: Evalset

    @property
    def prompt(self) -> Prompt:
        """The first text, which is the one that a case is rendered into."""
        return self.live.prompt

    @property
    def location(self) -> Location:
        """The place of the first text."""
        return self.places.by_name[self.live.names[0]]

    @property
    def settings(self) -> TargetConfig:
        return self.project.config.targets[self.name]

    @cached_property
    def models(self) -> Models:
        models = self.project.config.models_of(self.settings)
        return models.model_copy(update={"task": self._as_the_prompt_asks(models.task)})

    @cached_property
    def migrate_to(self) -> ModelConfig | None:
        return self._as_the_prompt_asks(self.settings.models.migrate_to)

    def _as_the_prompt_asks(self, model: ModelConfig | None) -> ModelConfig | None:
        """A task model with the settings that the prompt file states. An application sends its own."""
        if model is None or self.settings.application:
            return model
        return with_file_settings(model, self.prompt, self.project.config_path)

    @property
    def baseline(self) -> Variant:
        """What runs in production, and what a candidate is held against."""
        return replace(self.live, model=OLD_TASK) if self.migrate_to else self.live

    @cached_property
    def anchor(self) -> Variant:
        """What a candidate is held against, beside the baseline. Mostly that is the baseline too."""
        is_saving = self.settings.objective == "cost"
        return _anchor_of(self.project.tree, self.places, self.live) if is_saving else self.live

    @cached_property
    def uses(self) -> Uses | None:
        """What the project's code does with the prompt, unless an application runs that code.

        Refuses code that adds text to it. The code is parsed, never run.
        """
        if self.settings.application:
            return None
        # Logged inputs may already hold the text that the code puts around them.
        sent = [self.prompt.content, *(case.input for case in self.evalset.seen[:20])]
        ignored = [*self._eval_code, self.project.config_path, *files_read(self.evalset)]
        return check_whole(self.project.tree, self.location, "\n".join(sent), ignored)

    @cached_property
    def no_examples(self) -> str | None:
        """Why the prompt can be given no examples, if that is so."""
        seen = self.evalset.seen
        if any(case.images for case in seen):
            return "an image cannot be an example"
        if not self.live.tools and any(case.tools for case in seen):
            return "examples of tool calls need `tools` on the target"
        if self.live.tools and not (self.prompt.parts.holds_calls or self.settings.application):
            return "examples of tool calls need a prompt that is a list of messages, in JSON or YAML"
        return None

    def text_records(self, winner: Variant) -> dict[str, TextRecord]:
        """What a manifest says of each text, when there are several."""
        if len(winner.texts) == 1:
            return {}
        is_saving = self.settings.objective == "cost"
        return {
            name: TextRecord(
                baseline=self.live.text(name).digest,
                proposed=text.digest,
                anchor=self.anchor.text(name).text if is_saving else None,
            )
            for name, text in winner.texts
        }

    @property
    def evals(self) -> tuple[EvalConfig, ...]:
        """The target's evals, and every check that a case carries."""
        return (*self.settings.evals, *self.evalset.checks)

    @cached_property
    def judges(self) -> Judges:
        return judges_of(self.settings.evals, self.evalset.checks)

    @cached_property
    def rubrics(self) -> str:
        """The criteria of the target's judged evals, which the proposer reads, or hears of from the judge."""
        judged = [each for each in self.settings.evals if each.judged]
        files = text_of(
            self.project.tree, (self.project.path(file) for each in judged for file in each.files)
        )
        return "\n".join([*(str(each.value) for each in judged), files]).strip()

    @property
    def judged(self) -> bool:
        return bool(self.judges)

    @property
    def task_settings(self) -> ModelSettings:
        if application := self.settings.application:
            return {"provider": "application", "model": application.name}
        return self.models.task.public() if self.models.task else {}

    @property
    def judge_settings(self) -> ModelSettings | None:
        return self.models.judge.public() if self.models.judge and self.judged else None

    @property
    def repeats(self) -> int:
        """How many times each case is scored: once, unless its score can differ from call to call."""
        is_opaque = self.settings.application or self.settings.conversation or self.models.task is None
        samples = any(model.samples for model in (self.models.task, self.migrate_to) if model)
        is_noisy = self.judged or is_opaque or samples
        return self.project.config.search.repeats or (SAMPLED_REPEATS if is_noisy else 1)

    @cached_property
    def rule(self) -> Rule:
        settings = self.settings
        pool = settings.unlabelled if self.evalset.holdout.unlabelled else None
        return Rule(
            objective=settings.objective,
            tolerance=settings.tolerance if settings.objective == "cost" or self.migrate_to else None,
            min_saving=settings.min_saving if settings.objective == "cost" else None,
            margin=settings.margin,
            max_cost_per_1k_usd=settings.constraints.max_cost_per_1k_usd,
            floors=settings.floors,
            disagreements=pool.disagreements if pool else None,
            resolutions=resolutions_of(self.project, self.models.judge, self.judges),
        )

    @property
    def input_paths(self) -> list[str]:
        """The files and folders that a measurement reads."""
        return list(dict.fromkeys([*self.source_files, *self._pipeline, *self._found]))

    @property
    def source_files(self) -> list[str]:
        """The inputs that are read as text: config, calibration, prompt, cases, evals and their modules."""
        tree, project = self.project.tree, self.project
        named = map(project.path, self.settings.named_prompts.values())
        links = [path for path in named if tree.size(path) is not None]
        cases = files_read(self.evalset)
        calibration = tree.files(calibration_path(project)) if self.judged else []
        modules = (path for path in self._found if path.endswith(".py"))
        files = [
            project.config_path,
            *calibration,
            *self.places.paths,
            *links,
            *cases,
            *self._eval_code,
            *modules,
        ]
        return list(dict.fromkeys(files))

    def is_above_goal(self, score: float) -> bool:
        return self.settings.goal is not None and score > self.settings.goal

    def fingerprint(self) -> Fingerprint:
        """Digests everything that a measurement of this target depends on."""
        old_task = self.models.task if self.migrate_to else None
        return Fingerprint(
            prompt=self.live.digest,
            evalset=self.evalset.digest,
            config=digest_data(self._measurement()),
            old_task=digest_data(old_task.behaviour()) if old_task else None,
            eval_code=self._digests(self._eval_code) | self._found,
            pipeline=self._digests(self._pipeline),
        )

    def comparable_with(self, recorded: Fingerprint, version: int) -> Fingerprint:
        """Today's fingerprint, to hold against a recorded one. Version 1 recorded only listed files."""
        now = self.fingerprint()
        if version > 1:
            return now
        return now.model_copy(update={"eval_code": {path: now.eval_code[path] for path in self._eval_code}})

    def moved_since(self, recorded: Fingerprint, version: int = VERSION) -> list[str]:
        """What has changed since a measurement. Its result is stale unless this is empty."""
        return recorded.moved(self.comparable_with(recorded, version))

    def _measurement(self) -> dict[str, Any]:
        settings, models = self.settings, self.models
        task = self.migrate_to or models.task
        return {
            "application": settings.application.stated() if settings.application else None,
            "conversation": settings.conversation.stated() if settings.conversation else None,
            "user": models.user.behaviour() if models.user and settings.conversation else None,
            "task": task.behaviour() if task and not settings.application else None,
            "judge": models.judge.behaviour() if models.judge and self.judged else None,
            "evals": [each.stated() for each in settings.evals],
            "columns": settings.columns.stated(),
            "splits": settings.splits.stated(),
            "template": settings.template,
        }

    @property
    def _eval_code(self) -> list[str]:
        return [
            self.project.path(file) for file in sorted({file for each in self.evals for file in each.files})
        ]

    @property
    def _pipeline(self) -> list[str]:
        application = self.settings.application.files if self.settings.application else ()
        listed = [self.project.path(path) for path in (*self.settings.pipeline, *application)]
        return [*listed, *(path for _, text in self.live.texts for path in text.included_paths)]

    @cached_property
    def _found(self) -> dict[str, str]:
        """The digests of the files that the user's code depends on, and that the config does not list."""
        project, application = self.project, self.settings.application
        code = [*self._eval_code, *map(project.path, application.files if application else ())]
        if constraint := self.settings.constraints.function:
            code.append(project.path(constraint.removeprefix("file://").rpartition(":")[0]))
        finder = Dependencies(project.tree, posixpath.dirname(project.config_path))
        found = finder.of(path for path in code if project.tree.size(path) is not None)
        if application:
            found |= finder.of_command(application.command)
        found |= finder.behind_links(self._pipeline)
        return {path: finder.digest(path) for path in sorted(found) if not self._is_digested(path)}

    @cached_property
    def eval_files_text(self) -> str:
        """The text of the files that the evals name, such as code and rubrics."""
        project = self.project
        return text_of(project.tree, (project.path(file) for each in self.evals for file in each.files))

    def code_text(self) -> str:
        """The code and templates of the Python evals and the application, one after another."""
        tree, application = self.project.tree, self.settings.application
        files = {*self._eval_code, *self._found, *(self._pipeline_files if application else ())}
        files -= {self.project.config_path, *files_read(self.evalset)}
        code = (file for file in files if file.endswith(CODE_ENDINGS) and not self._is_candidate_file(file))
        return "\n".join([text_of(tree, code), *(application.command if application else ())])

    def _is_digested(self, file: str) -> bool:
        """Whether another part of the fingerprint covers this file."""
        if file in self._eval_code or file in self._pipeline_files:
            return True
        parsed = (self.project.config_path, *files_read(self.evalset))
        if file in parsed or self._is_candidate_file(file):
            return True
        # A file that holds the prompt as one string also holds other things.
        return any(file == each.path and not each.key for each in self.places.by_name.values())

    @cached_property
    def _pipeline_files(self) -> set[str]:
        return {file for path in self._pipeline for file in self.project.tree.files(path)}

    def _digests(self, paths: Iterable[str]) -> dict[str, str]:
        tree = self.project.tree
        return {
            path: digest_data(
                {
                    file: hashlib.sha256(tree.read(file).replace(b"\r\n", b"\n")).hexdigest()
                    for file in tree.files(path)
                    if file == path or not self._is_candidate_file(file)
                }
            )
            for path in paths
        }

    def _is_candidate_file(self, file: str) -> bool:
        """Whether a candidate writes this file. Inside a `pipeline` folder it must not make the candidate stale."""
        for location in self.places.in_folders.values():
            is_revision = posixpath.dirname(file) == location.folder and revision_number(file) is not None
            if is_revision or file in (location.pointer, location.path):
                return True
        return self.places.files_of(file.replace(ANNOTATION_ENDING, MANIFEST_ENDING)) is not None


def _anchor_of(tree: Tree, places: Places, live: Variant) -> Variant:
    """Finds the texts from before a series of savings. Held against them, small losses cannot add up."""
    home = places.home
    numbers = (revision_number(each.path) or 0 for each in places.by_name.values())
    newest = (max(numbers) if places.waits_for_promote or len(live.texts) == 1 else 0) or home.last_number(
        tree
    )
    files = (home.candidate_files(number) for number in reversed(home.numbers(tree)) if number <= newest)
    last = next((each for each in files if tree.size(each.manifest) is not None), None)
    if last is None or PurePosixPath(last.prompt).suffix != PurePosixPath(home.path).suffix:
        return live
    manifest = Manifest.parse(read_text(tree, last.manifest), last.manifest)
    texts = {name: each.anchor for name, each in manifest.texts.items()}
    texts = texts or {live.names[0]: manifest.anchor_prompt}
    anchor = live.with_texts({name: text for name, text in texts.items() if text and name in live.names})
    # With other variables it is another prompt altogether, and cannot be run on today's cases.
    return anchor if anchor.variables == live.variables else live


def load_target(project: Project, name: str) -> Target:
    """Reads a target's texts and cases from the project's tree."""
    project.target_names(name)
    settings = project.config.targets[name]
    places = locate_texts(project, settings)
    live = places.read(project.tree)
    return Target(name, project, places, live, load_evalset(project, settings, dict(live.texts).values()))
