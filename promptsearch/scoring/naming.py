"""Names the row of a case that the model could not take, without quoting it."""

from promptsearch import terminal
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.models.symptoms import TOO_LONG
from promptsearch.models.tab import Tab
from promptsearch.scoring.task import Output, Task
from promptsearch.variant import Variant


class RowNamingTask:
    """Performs another task. Of a holdout case, its place is all that the user gets to go on."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._named: set[str] = set()

    async def perform(self, variant: Variant, case: Case, tab: Tab) -> Output:
        try:
            output = await self._task.perform(variant, case, tab)
        except InputError as error:
            if terminal.is_hushed() and case.place not in error.public:
                raise InputError(f"{case.place}: {error.public}") from None
            raise
        if output.note == TOO_LONG and case.place not in self._named:
            self._named.add(case.place)
            terminal.note(
                f"warning: {case.place}: {TOO_LONG}, so it scores 0. Shorten the case, or take it out."
            )
        return output
