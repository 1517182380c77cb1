"""A tab: the calls made for one purpose, such as scoring one case once, and their cost."""

from collections.abc import Sequence

from promptsearch.budget.cost import Cost, total
from promptsearch.models.caller import Answer
from promptsearch.models.gateway import Gateway
from promptsearch.models.provider import Reply
from promptsearch.prompt.message import AnyMessage
from promptsearch.prompt.tools import Tool


class Tab:
    def __init__(self, gateway: Gateway | None, draw: str, task_role: str = "task") -> None:
        """Starts an empty tab. Tabs with the same `draw` share answers; `task_role` answers as the task."""
        self._task_role = task_role
        self._gateway = gateway
        self._draw = draw
        self._answers: list[tuple[str, Answer]] = []
        self.trace_json = "[]"
        """The steps that the application reported for the output that is being graded."""
        self.outdates_grades = False
        """A judge has shown, for the first time, that it grades on a scale of its own."""

    async def ask(
        self,
        role: str,
        messages: Sequence[AnyMessage],
        attempt: int = 0,
        tools: Sequence[Tool] = (),
        max_tokens: int | None = None,
    ) -> Reply:
        """Asks the role's model. Another `attempt` gets a fresh reply to the same messages."""
        if self._gateway is None:
            raise ValueError("this tab is for evals that call no model")
        played_by = self._task_role if role == "task" else role
        # Starting from the model's own limit, a server that refuses the higher one fails nothing.
        first_try = self._gateway.models[played_by].max_tokens if max_tokens else None
        draw = f"{self._draw}/{attempt}"
        answer = await self._gateway.ask(
            played_by, messages, draw, max_tokens, first_try=first_try, tools=tools
        )
        self._answers.append((role, answer))
        return answer.reply

    def forget(self, role: str, last: int) -> None:
        """Drops the role's `last` answers from the journal, so that a resumed run asks again."""
        for answer in self.answers(role)[-last:]:
            if self._gateway:
                self._gateway.forget(answer)

    @property
    def cost(self) -> Cost:
        return total(answer.cost for _, answer in self._answers)

    def answers(self, role: str) -> list[Answer]:
        return [answer for asked, answer in self._answers if asked == role]

    @property
    def versions(self) -> frozenset[str]:
        """The model versions that answered, each with its role."""
        return frozenset(
            f"{role}: {answer.reply.model}" for role, answer in self._answers if answer.reply.model
        )
