"""What a model is sent beside text: the tools, and a case's images in place of their marks."""

from collections.abc import Iterable

from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.prompt.message import AnyMessage, RichMessage
from promptsearch.prompt.tools import Tool
from promptsearch.variant import Variant


def tools_for(variant: Variant, case: Case) -> tuple[Tool, ...]:
    """The variant's tools, or else the case's own. Of those, one that the variant has too is the variant's."""
    if case.tools is None:
        return variant.tools
    under_test = {tool.name: tool for tool in variant.tools}
    return tuple(under_test.get(tool.name, tool) for tool in case.tools)


def with_images(messages: Iterable[AnyMessage], case: Case) -> tuple[AnyMessage, ...]:
    """The messages, each with the images of the case whose marks it holds."""
    sent: list[AnyMessage] = []
    for message in messages:
        images = tuple(image for image in case.images if image.mark in message.content)
        if images and message.role != "user":
            raise InputError(
                f"{case.place}: an image would be sent in a `{message.role}` message, and models read images "
                "only in the user's. Move it there."
            )
        sent.append(RichMessage("user", message.content, images=images) if images else message)
    return tuple(sent)
