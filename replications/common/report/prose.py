"""A report's longer texts, which stand as Jinja blocks in its package's `prose.jinja`."""

import re
from functools import cache
from typing import Any

import jinja2


def paragraphs(package: str, block: str, /, **values: Any) -> list[str]:
    """Plain text. An empty line ends a paragraph, and other line breaks are spaces."""
    template = _template(package)
    text = "".join(template.blocks[block](template.new_context(values)))
    parts = (re.sub(r"[ \n]+", " ", part).strip() for part in re.split(r"\n *\n", text))
    return [part for part in parts if part]


def paragraph(package: str, block: str, /, **values: Any) -> str:
    return " ".join(paragraphs(package, block, **values))


@cache
def _template(package: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, ""), undefined=jinja2.StrictUndefined
    )
    environment.filters["f"] = format
    return environment.get_template("prose.jinja")
