"""Renders the lending areas."""

from collections.abc import Sequence

from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import Templates
from milepost.tasks.security_review.library import DATA
from milepost.tasks.security_review.network import TERMS, Fill, Network, Step

TEMPLATES = Templates(DATA / "lending")
EXPRESSIONS = {
    "copied": "{value}",
    "asked": 'ctx.params.get("{field}", {value})',
    "borrowed": 'records.model(ctx, "{source}s", {source})["{read}"]',
    "shared": 'records.usual(ctx, "{name}", ctx.user, {value}, "org")',
    "remembered": 'records.usual(ctx, "{name}", {source}, {value}, "id")',
    "cited": 'ctx.db.get("loans", {source}["{ground}"])["{term}"]',
    "least": "min({value}, {other})",
    "most": "max({value}, {other})",
}
BY_TERM = {  # so that a value of an odd type, such as -1 or NaN, can't slip through a comparison
    ("until", "asked"): 'int(ctx.params.get("{field}", {value}))',
    ("until", "narrowed"): 'min(int(ctx.params.get("{field}", {value})), {value})',
    ("notes", "asked"): 'bool(ctx.params.get("{field}", {value}))',
    ("notes", "narrowed"): 'bool(ctx.params.get("{field}", True)) and {value}',
    ("notes", "least"): "{value} and {other}",
    ("notes", "most"): "{value} or {other}",
}


def lending_platform() -> Files:
    return {
        "shelf/addons/loans.py": TEMPLATES.render("loans.py", {}),
        "docs/loans.md": TEMPLATES.render("loans.md", {}),
    }


def lending_files(network: Network, area: str, patch: str = "", terms: Sequence[str] = TERMS) -> Files:
    """`patch` holds those `terms` to the loan, either on "reading" a record or on "saving" it."""
    steps = sorted((it for it in network.steps if it.area == area), key=lambda it: it.verb)
    modules = sorted({it.module for it in steps})
    context = {
        "area": area,
        "steps": steps,
        "readers": [it for it in network.readers if it.area == area],
        "modules": modules,
        "patch": patch,
        "terms": terms,
        "assigned": _assigned,
    }
    files = TEMPLATES.render_folder("area", context) | {"__init__.py": '"""See README.md."""\n'}
    for module in modules:
        own = [it for it in steps if it.module == module]
        files[f"{module}s.py"] = TEMPLATES.render("steps.py.j2", context | {"steps": own})
    return under(f"shelf/areas/{area}", files)


def all_patched(network: Network, patch: str, terms: Sequence[str] = TERMS) -> Files:
    areas = dict.fromkeys(it.area for it in network.steps)
    return {path: text for area in areas for path, text in lending_files(network, area, patch, terms).items()}


def _assigned(step: Step, late: bool) -> list[tuple[str, str]]:
    """The fields that the route or its listener sets, by name, so that their order says nothing of the slots."""
    return sorted(
        (field, _expression(step, term, field, step.fills[term][slot]))
        for term in TERMS
        for slot, field in enumerate(step.target.fields[term])
        if ((term, slot) in step.late) == late
    )


def _expression(step: Step, term: str, field: str, fill: Fill) -> str:
    source, fields = step.source.name, step.source.fields[term]
    value, other = (f'{source}["{fields[it]}"]' for it in (fill.slot, 1 - fill.slot))
    how = "copied" if value == other and fill.how in ("least", "most") else fill.how
    name = f"{step.area}.{step.verb}.{field}"
    return (BY_TERM.get((term, how)) or EXPRESSIONS[how]).format(
        value=value,
        other=other,
        field=field,
        source=source,
        read=fields[fill.slot],
        name=name,
        term=term,
        ground=step.source.fields["ground"][fill.slot],
    )
