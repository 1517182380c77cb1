"""How a target's evalset is read and split."""

import math
import posixpath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from promptsearch.config.section import BadKey, Section, Share, Texts

OTHER_NAMES = {"train": "tuning", "val": "validation", "dev": "validation", "test": "holdout"}

Lists = Literal["alternatives", "set"]


class EvalsetFiles(Section):
    """One file, which may be given as just its path, or one file per split."""

    file: str | None = None
    tuning: str | None = None
    """Also written `train`."""
    validation: str | None = None
    """Also written `val` or `dev`."""
    holdout: str | None = None
    """Also written `test`."""
    encoding: str | None = None
    """For text that is neither UTF-8 nor marked with a BOM, such as `windows-1252`."""
    sheet: str | None = None
    """For a workbook in which several sheets could hold the cases."""
    lists: Lists | None = None
    """What a list of expected answers means: any one of them is right, or only all together."""
    leave_out: Texts = ()
    """promptfoo's assertions and settings to measure without, such as `javascript`."""

    @property
    def by_split(self) -> dict[str, str]:
        """The paths by their split, or the one path under `file`."""
        return {key: path for key, path in self if path and key in ("file", *OTHER_NAMES.values())}

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, data: Any) -> Any:
        if isinstance(data, str):
            return {"file": data}
        if not isinstance(data, dict):
            raise ValueError("give a file's path, or one for each of `tuning`, `validation` and `holdout`.")
        renamed: dict[str, Any] = {}
        for key, value in data.items():
            if (name := OTHER_NAMES.get(key, str(key))) in renamed:
                raise BadKey(key, f"the {name} file is given twice. Keep one.")
            renamed[name] = value
        return renamed

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError("unknown encoding. Use a name such as `windows-1252` or `shift_jis`.") from None
        return encoding

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if len(set(self.by_split.values())) < len(self.by_split):
            raise ValueError("two splits name one file. Give it once, as `evalset: FILE`, to have it split.")
        if not self.by_split or (self.file and len(self.by_split) > 1):
            raise ValueError("give either `file`, or files for `tuning`, `validation` and `holdout`.")
        return self


class Pool(Section):
    """Inputs without expected answers, which join the holdout. It may be given as just its file's path."""

    file: str
    disagreements: Annotated[int, Field(ge=10)] = 60
    """How many inputs on which the prompts differ are to be labelled."""
    max_inputs: PositiveInt | None = None
    """The most inputs that are used: 5,000, or 100 where the evals need no labels."""

    @property
    def labelled_file(self) -> str:
        """Where `label` puts the inputs that become cases. It is part of the evalset once it exists."""
        return f"{posixpath.splitext(self.file)[0]}.labelled.jsonl"

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str) else data


class Columns(Section):
    """Column names, needed only when they are unusual. A field in a column is written `inputs.question`."""

    input: str | None = None
    expected: str | Literal[False] | None = None
    """`false` when nothing in the file is the expected answer."""
    id: str | None = None
    group: str | Literal[False] | None = None
    """`false` when a column named `group` only sorts the cases, as a help desk's team does."""
    split: str | None = None

    @property
    def named(self) -> dict[str, str]:
        """The column of each role for which one is given."""
        return {role: name for role, name in self if name}


class Splits(Section):
    """The share of the cases that each split gets, where the evalset does not state their split."""

    tuning: Share = 0.4
    validation: Share = 0.25
    holdout: Share = 0.35

    @model_validator(mode="before")
    @classmethod
    def _without_holdout(cls, data: Any) -> Any:
        """`holdout: 0` alone halves the cases, since tuning and validation need equally many."""
        return {"tuning": 0.5, "validation": 0.5, "holdout": 0} if data == {"holdout": 0} else data

    @model_validator(mode="after")
    def _whole(self) -> Self:
        total = self.tuning + self.validation + self.holdout
        # The tolerance lets three thirds be written as 0.33 each.
        if not math.isclose(total, 1, abs_tol=0.011):
            raise ValueError(f"tuning, validation and holdout add up to {total:g}. Make them add up to 1.")
        return self
