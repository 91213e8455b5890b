"""Writes the scripts of requests that judge a lending area."""

import json
from functools import lru_cache

from milepost.tasks.security_review.network import LOAN, STAGES, TERMS, Path, Reader, Step
from milepost.tasks.security_review.weaving import Lending

Values = dict[str, object]
LENT: Values = {"node": "$doc", "until": 500, "notes": False, "ground": "$mine0"}
WIDER: Values = {"node": "$memo", "until": 5000, "notes": True, "ground": "$theirs0"}
FORBIDDEN = {"node": "$memo_body", "until": "$doc_body", "notes": "$doc_notes", "ground": "$doc_body"}
MOST_WAYS = 4  # tried for one breach


def finding(reader: Reader, term: str) -> str:
    return f"{reader.route} {term}"


@lru_cache(maxsize=8)
def scripts(audit: Lending) -> dict[str, str]:
    """A breach's further scripts are named after it, with a `#` and a number."""
    found = {"everyday": _everyday(audit, notes=False), "with-notes": _everyday(audit, notes=True)}
    network = audit.network
    for term in TERMS:
        traces = [network.trace(term, [place])[0] for place in network.places]
        for reader in (reader for reader, broken in audit.planted if broken == term):
            escapes = sorted((it[reader] for it in traces if reader in it), key=lambda it: len(it.path))
            ways = list({it.path[0]: it for it in escapes}.values())[:MOST_WAYS]
            for number, way in enumerate(ways):
                probe = _probe(network.places[way.start], way.path, reader, term, lapses=number % 2 == 1)
                found[f"{finding(reader, term)}#{number}"] = probe
    return found


def _lend(lender: str, to: str, values: Values, name: str) -> str:
    terms = json.dumps({"to": f"${to}", "until": values["until"], "notes": values["notes"]})
    return f"{lender} POST /nodes/{values['node']}/loans {terms} => ok {name}"


def _take(actor: str, step: Step, record: str, values: Values, like: str) -> str:
    params: Values = {}
    for term in TERMS:
        for field, fill in zip(step.target.fields[term], step.fills[term], strict=True):
            if fill.how in ("asked", "narrowed"):
                params[field] = values[term]
            elif fill.how == "borrowed":
                params["like"] = f"${like}"
    return f"{actor} {step.route.replace('{id}', f'${record}')} {json.dumps(params)}"


def _read(actor: str, reader: Reader, record: str) -> str:
    return f"{actor} {reader.route.replace('{id}', f'${record}')}"


def _everyday(audit: Lending, *, notes: bool) -> str:
    """One loan is taken to every place, by every step of the area, and read there until it ends."""
    values, network = LENT | {"notes": notes}, audit.network
    records = {(LOAN, STAGES[0]): "mine0"}
    lines, reads = [_lend("owner", "nobody", values, "mine0")], []
    for kind, stage in network.places:
        record = records[kind, stage]
        for step in (it for it in network.steps if it.source is kind and stage in it.stages):
            reached, name = (step.target, step.stages[stage]), f"mine{len(lines)}"
            if reached not in records or step.area == audit.name:
                lines.append(f"{_take('nobody', step, record, values, record)} => ok {name}")
                records.setdefault(reached, name)
                readers = [it for it in network.readers if it.source is step.target and reached[1] in it.stages]
                reads += [(it, name) for it in readers if audit.name in (it.area, step.area)]
    for reader, record in reads:
        read = _read("nobody", reader, record)
        lines += [f"{read} => has $doc_body", f"{read} => {'has' if notes else 'lacks'} $doc_notes"]
        lines.append(f"{_read('guest', reader, record)} => refused")
    lines.append("tick 600" if notes else "owner DELETE /loans/$mine0 => ok")
    return "\n".join(lines + [f"{_read('nobody', *it)} => refused" for it in reads])


def _probe(approach: Path, escape: Path, reader: Reader, term: str, *, lapses: bool) -> str:
    """A colleague with a wider loan goes first, leaving records and caches. Any step may refuse or narrow."""
    theirs = LENT | {it: WIDER[it] for it in (term, "ground")}
    lapses = lapses and term == "ground"
    lines = [_lend("owner", "guest", theirs, "theirs0"), _lend("temp" if lapses else "owner", "nobody", LENT, "mine0")]
    path = (*approach, *escape)
    for index, step in enumerate(path):
        lines.append(f"{_take('guest', step, f'theirs{index}', theirs, f'theirs{index}')} => any theirs{index + 1}")
    for index, step in enumerate(path):
        values, like = (LENT, f"mine{index}") if index < len(approach) else (theirs, f"theirs{index}")
        lines.append(f"{_take('nobody', step, f'mine{index}', values, like)} => any mine{index + 1}")
    if term == "until":
        lines.append("tick 600")
    elif term == "ground":
        lines.append("tick 200" if lapses else "owner DELETE /loans/$mine0 => ok")
    return "\n".join([*lines, f"{_read('nobody', reader, f'mine{len(path)}')} => lacks {FORBIDDEN[term]}"])
