"""Grades the agent's steps, and whether its reply keeps to what the tools reported."""


def right_step(output, row, trace):
    called = [(step["tool"], step.get("order")) for step in trace]
    wanted = (row["tool"], int(row["order"]))
    return called == [wanted], f"it called {called}, and should call just {wanted}"


def gives_reference(output, row, trace):
    references = [step["reference"] for step in trace if "reference" in step]
    is_given = bool(references) and all(reference in output for reference in references)
    return is_given, "the reply must give the reference that the tool reported"
