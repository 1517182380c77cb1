"""An image of a case. Everywhere but in a request to a model, a mark that names its content stands for it."""

import re
from typing import NamedTuple

MARK = re.compile(r"\[image [0-9a-f]{16}\]")


class Image(NamedTuple):
    mark: str
    media_type: str
    data: str
    """In base64."""
    tokens: int
    """An estimate of what a model bills for it."""
    detail: str | None = None
    """OpenAI's setting of that name."""

    def __repr__(self) -> str:
        return self.mark

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"
