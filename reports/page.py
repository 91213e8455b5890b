"""The report's pages."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from milepost.records.record import outcome_in_words
from milepost.records.text import counted, printable
from milepost.reports import wording
from milepost.reports.decisions import pairs
from milepost.reports.sections import name_of, title
from milepost.scorers.figures import Unit

_DIFF_CLASSES = {"+": "added", "-": "removed", "=": "file"}


def fill(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.html.j2").render(values)


def picture(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("milepost.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        lstrip_blocks=True,
    )
    script = (Path(__file__).parent / "templates/trials.js").read_text("utf-8")
    environment.globals.update(
        wording=wording,
        pairs=pairs,
        counted=counted,
        title_of=title,
        name_of=name_of,
        Unit=Unit,
        outcome_in_words=outcome_in_words,
    )
    environment.globals.update(script=Markup(script), script_hash=b64encode(sha256(script.encode()).digest()).decode())
    environment.filters.update(lines=_lines, diff=_diff)
    return environment


def _inert(value: object) -> object:
    """Escaping stops markup, but not control characters or those that reverse the text around them."""
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _lines(text: str) -> Markup:
    return escape("\n".join(printable(line.removesuffix("\r").expandtabs(4)) for line in text.rstrip().split("\n")))


def _diff(text: str) -> Markup:
    lines = ((_DIFF_CLASSES.get(line[:1]), printable(line)) for line in text.split("\n"))
    return Markup("\n").join(Markup('<span class="{}">{}</span>').format(*it) if it[0] else it[1] for it in lines)
