"""The template syntaxes. Case data is substituted once and never run as a template."""

from promptsearch.config.target import Syntax
from promptsearch.prompt.template.fields import Dollar, Format
from promptsearch.prompt.template.handlebars import Handlebars, Mustache
from promptsearch.prompt.template.interface import TemplateEngine, TemplateError
from promptsearch.prompt.template.jinja import Jinja

__all__ = ["ENGINES", "Dollar", "Format", "Jinja", "TemplateEngine", "TemplateError"]

ENGINES: dict[Syntax, TemplateEngine] = {
    "jinja": Jinja(),
    "format": Format(),
    "dollar": Dollar(),
    "handlebars": Handlebars(),
    "mustache": Mustache(),
}
