"""The report's page."""

from base64 import b64encode
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from milepost.records.text import counted, printable
from milepost.reports import wording
from milepost.reports.sections import Sections, title
from milepost.scorers.figures import Unit
from milepost.scorers.overview import Overview
from milepost.scorers.table import run_names


def page(overview: Overview, sections: Sections, cards: Sequence[bytes], files: Sequence[str]) -> str:
    """`cards` holds each agent's workload plot as SVG; `files` names what is written beside the page."""
    environment = Environment(
        loader=PackageLoader("milepost.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, counted=counted, title_of=title, Unit=Unit)
    runs = overview.pool.runs
    return environment.get_template("index.html.j2").render(
        overview=overview,
        sections=sections,
        runs=list(zip(run_names(runs), runs, strict=True)),
        cards=[f"data:image/svg+xml;base64,{b64encode(card).decode()}" for card in cards],
        files=files,
    )


def _inert(value: object) -> object:
    """Escaping stops markup, but not control characters or those that reverse the text around them."""
    if isinstance(value, str) and not hasattr(value, "__html__") and not value.isprintable():
        return printable(value)
    return value
