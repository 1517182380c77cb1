"""A shop's support agent in two steps: one prompt picks a tool, and another writes the reply."""

import json
import os

from openai import OpenAI

MODEL = os.environ.get("AGENT_MODEL", "gpt-6-luna")

PLANNER = """You work at a shop's support desk. Call the tool that the customer's message needs."""

WRITER = """Write a short, friendly reply to the customer. Our system reports:

{results}"""

PROMPTS = {"planner": PLANNER, "writer": WRITER}

# Each tool's description, what it reports, and how its reference starts. A real shop would ask its database.
ACTIONS = {
    "track_order": ("Looks up an order.", "on its way, due in two days", "T"),
    "cancel_order": ("Cancels an order.", "cancelled and refunded", "C"),
    "start_return": ("Starts a return.", "a return label was emailed", "R"),
}
PARAMETERS = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
TOOLS = [
    {"type": "function", "function": {"name": name, "description": description, "parameters": PARAMETERS}}
    for name, (description, _, _) in ACTIONS.items()
]

# promptsearch retries, and counts each attempt against the budget.
client = OpenAI(max_retries=0)


def ask(instructions, message, **options):
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": message}]
    return client.chat.completions.create(
        model=MODEL, messages=messages, temperature=0, max_completion_tokens=120, **options
    )


def run_tool(call):
    """Runs one call, and returns the step for the trace. A call that cannot be run is a step too."""
    name = call.function.name
    try:
        order = int(json.loads(call.function.arguments)["order"])
        _, status, letter = ACTIONS[name]
    except (KeyError, TypeError, ValueError):
        return {"tool": name, "error": f"cannot be run with {call.function.arguments}"}
    return {"tool": name, "order": order, "status": status, "reference": f"{letter}-{order * 37 % 1000:03}"}


def answer(prompts, case):
    """Production calls this with PROMPTS, and promptsearch with each candidate's."""
    plan = ask(prompts["planner"], case["message"], tools=TOOLS)
    steps = [run_tool(call) for call in plan.choices[0].message.tool_calls or []]
    reply = ask(prompts["writer"].format(results=json.dumps(steps)), case["message"])
    return {
        "output": reply.choices[0].message.content or "",
        "trace": steps,
        "usage": {
            "input_tokens": plan.usage.prompt_tokens + reply.usage.prompt_tokens,
            "output_tokens": plan.usage.completion_tokens + reply.usage.completion_tokens,
        },
    }
