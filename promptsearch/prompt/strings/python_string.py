"""Reads and rewrites one prompt in Python code: a string, or a list of messages for LangChain.

A key is dotted: `PROMPT`, `Bot.SYSTEM`, `PROMPTS.triage` or `agent.instructions`.
"""

import ast
import json

from promptsearch.config.target import Syntax
from promptsearch.errors import InputError
from promptsearch.prompt.strings import langchain
from promptsearch.prompt.strings.interface import Held
from promptsearch.prompt.strings.python_code import Code, line_of, name_of


def read(source: str, key: str, path: str) -> Held:
    code = Code(source, path)
    node, syntax = find(code, key)
    if syntax and isinstance(node, ast.List):
        return Held(langchain.read(code, node, syntax, key), syntax, ".json")
    string = langchain.template(code, node, key) if syntax else code.string(node, key)
    return Held(string.text, "format" if string.is_f_string else syntax)


def replace(source: str, key: str, path: str, value: str) -> str:
    code = Code(source, path)
    node, syntax = find(code, key)
    if syntax and isinstance(node, ast.List):
        edited = code.edited(langchain.rewrite(code, node, syntax, key, value))
    else:
        edited = code.edited([code.rewrite(code.string(node, key), value)])
    now = read(edited, key, path)
    if now.text != (langchain.as_json(json.loads(value)) if now.suffix == ".json" else value):
        raise InputError(
            f"{path}:{line_of(node)}: `{key}` cannot be rewritten in place. Make it a plain string."
        )
    return edited


def find(code: Code, key: str) -> tuple[ast.AST, Syntax | None]:
    """What `key` names, and the syntax in which LangChain fills it, if it does."""
    node, syntax = code.module, None
    for name in key.split("."):
        node = code.member(code.follow(node) if isinstance(node, ast.Name) else node, name)
        call = code.follow(node) if isinstance(node, ast.Name) else node
        if name_of(call) in langchain.MAKERS and isinstance(call, ast.Call) and call.args:
            node, syntax = code.follow(call.args[0]), langchain.syntax_of(call)
    return (node.elts[-1] if syntax and isinstance(node, ast.Tuple) and node.elts else node), syntax
