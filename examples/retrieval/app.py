"""Answers questions from a handbook in two steps: retrieve passages, then ask a model."""

import math
import os
import re
from pathlib import Path

from openai import OpenAI

MODEL = os.environ.get("ANSWER_MODEL", "gpt-6-luna")
PASSAGES = Path(__file__).with_name("handbook.txt").read_text(encoding="utf-8").splitlines()

PROMPT = """Answer the customer's question from the handbook.

Handbook:
{context}

Question: {question}"""

# promptsearch retries, and counts each attempt against the budget.
client = OpenAI(max_retries=0)


def words(text):
    return {word.removesuffix("s") for word in re.findall(r"[a-z]+", text.lower())}


def retrieve(question, count=2):
    """The passages that share the rarest words with the question."""
    indexed = {passage: words(passage) for passage in PASSAGES}

    def rarity(word):
        return math.log(len(indexed) / sum(word in each for each in indexed.values()))

    return sorted(indexed, key=lambda passage: -sum(map(rarity, words(question) & indexed[passage])))[:count]


def answer(prompt, case):
    """Production calls this with PROMPT, and promptsearch with each candidate."""
    passages = retrieve(case["question"])
    content = prompt.format(context="\n".join(passages), question=case["question"])
    reply = client.chat.completions.create(
        model=MODEL, messages=[{"role": "user", "content": content}], temperature=0, max_completion_tokens=40
    )
    return {
        "output": reply.choices[0].message.content or "",
        "trace": [f"retrieved: {passage}" for passage in passages],
        "usage": reply.usage,
    }
