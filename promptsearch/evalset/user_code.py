"""Tells which parts of a case a target's evals and application use, by reading their code."""

import posixpath
import re
from functools import cached_property

from promptsearch.config.evals import TEMPLATE_TAG
from promptsearch.config.project import Project
from promptsearch.config.target import TargetConfig
from promptsearch.dependencies import CODE_ENDINGS, Dependencies, names_column, text_of
from promptsearch.evalset.names import plain

_SECOND_PARAMETER = re.compile(r"\bdef \w+\(\s*\w+[^,()]*,\s*(\w+)")
_PICKS_TURNS = re.compile(r"""\[(?:-1|1:?)\]|\.(?:slice\(1|at\(-1)\)|[!=]=+ *["'](?:system|user)["']""")


class UserCode:
    def __init__(self, project: Project, settings: TargetConfig) -> None:
        self._project, self._settings = project, settings

    def reads(self, column: str) -> bool:
        """Whether a Python eval or the application names the column."""
        return names_column(self._eval_code + self._application_code, column)

    def evals_read(self, column: str) -> bool:
        return bool(self._eval_code) and names_column(self._eval_code, column)

    def application_may_send(self, column: str) -> bool:
        """Whether the application names the column, or writes out its whole case."""
        code = self._application_code
        case = "|".join({"case", *_SECOND_PARAMETER.findall(code)})
        whole = (
            rf"(?:dumps?|str|format_map|render|stringify)\(\s*(?:{case})\s*[,)]"
            rf"|\*\*(?:{case})\b|\b(?:{case})\.(?:items|values)\(|\{{(?:{case})\}}"
        )
        return names_column(code, column) or re.search(whole, code) is not None

    @property
    def application_picks_turns(self) -> bool:
        """Whether it seems to take some turns of a chat, by their place or their role."""
        return _PICKS_TURNS.search(self._application_code) is not None

    @cached_property
    def rubric_words(self) -> set[str]:
        """The words in the tags of the target's rubrics, which name the columns that a judge grades by."""
        project, rubrics = self._project, [each for each in self._settings.evals if each.judged]
        files = text_of(project.tree, (project.path(file) for each in rubrics for file in each.files))
        tags = TEMPLATE_TAG.findall("\n".join([files, *(str(each.value) for each in rubrics)]))
        return set(map(plain, re.findall(r"\w+", " ".join(tags))))

    @cached_property
    def _eval_code(self) -> str:
        """The Python evals' files, and the repository's modules that they import."""
        project = self._project
        files = {project.path(each.files[0]) for each in self._settings.evals if each.kind == "python"}
        found = Dependencies(project.tree, posixpath.dirname(project.config_path)).of(files)
        return text_of(project.tree, files | {file for file in found if file.endswith(".py")})

    @cached_property
    def _application_code(self) -> str:
        """The file of its function, or the code that is listed for its command."""
        if not (application := self._settings.application):
            return ""
        files = application.files or [each for each in self._settings.pipeline if each.endswith(CODE_ENDINGS)]
        return text_of(self._project.tree, map(self._project.path, files))
