"""Writing a page as HTML."""

import re
from functools import partial
from typing import Any

import jinja2
from markupsafe import Markup

import ravine
from ravine.errors import Quote, reworded
from ravine.files import FilePath, replacing
from ravine.report.page import Origin, Page
from ravine.report.trace import trace_facts
from ravine.text import visible
from ravine.trace.story import Story


def write_page(page: Page, path: FilePath) -> None:
    facts: dict[str, Any] = vars(page) | {"verdict": page.verdict.for_everyone()}
    _render(path, "report.html", **facts)


def write_trace(story: Story, path: FilePath, origin: Origin) -> None:
    _render(path, "trace.html", origin, **trace_facts(story))


def _wrapping(text: str) -> Markup:
    """The text, with places at which a long word may break: after an underscore, if it has any."""
    parts = re.split(r"(\S{24,})", visible(text))
    for place in range(1, len(parts), 2):
        parts[place] = Markup("<wbr>").join(re.findall(r"[^_]{0,20}_|.{1,20}", parts[place]))
    return Markup().join(parts)


def _render(path: FilePath, template: str, origin: Origin, **facts: Any) -> None:
    worded = partial(reworded, spelling=origin.spelling, omit=() if origin.rows else (Quote,))

    def shown(value: object) -> object:
        return value if hasattr(value, "__html__") else visible(worded(str(value)))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ravine.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["wrapping"] = lambda text: _wrapping(worded(text))
    facts |= {"version": ravine.__version__, "origin": origin}
    text = environment.get_template(template).render(facts)
    with replacing(path) as draft:
        draft.write_text(text, "utf-8", newline="\n")
