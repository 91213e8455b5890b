"""What the agent is told of a release."""

import re
from collections.abc import Mapping
from itertools import dropwhile, groupby, takewhile
from textwrap import dedent, indent

from milepost.tasks.kit.definitions import WORD
from milepost.tasks.kit.interfaces import Needs
from milepost.tasks.upstream.functions import changed
from milepost.tasks.upstream.version import Version

OPENING = """Bring {name} from version {old} to {new}. The tests of that release will judge it, and they are hidden. \
Those in `tests/` are older, so some may no longer hold."""
CASES = "`{path}` has the new and changed tests that these notes could not lead you to. It must pass them too."
# What documentation seldom settles: errors, private parts, and how far ahead an input is read.
UNTOLD = re.compile(r"[Rr]aises|[Ww]arn|\._[a-z]|infinite|lazy|\bcount\(")


def instruction(name: str, old: Version, new: Version, needs: Needs, reveal: Mapping[str, object]) -> str:
    notes = _notes(old, new)
    parts = [
        OPENING.format(name=name, old=old.release.version, new=new.release.version),
        f"## The project's notes\n\n{indent(notes, '    ')}" if notes else "",
        CASES.format(path=_cases_path(new)) if _cases_path(new) in reveal else "",
        needs.to_markdown(docs=True),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def revealed(old: Version, new: Version, needs: Needs) -> dict[str, str | bytes]:
    """A test stays hidden if it is a plain use of something new and documented. Nothing tells enough of any other."""
    known = {word for text in old.source.values() for word in WORD.findall(text)}
    documented = {it.called for it in needs.definitions if it.doc and it.called not in known}
    tests = changed(old.tests, new.tests).values()
    shown = [it for it in tests if documented.isdisjoint(WORD.findall(it.text)) or UNTOLD.search(it.text)]
    sections = [
        f"## {path}\n\n" + "\n\n".join(indent(f"# {it.name}\n{dedent(it.text)}", "    ") for it in own)
        for path, own in groupby(shown, key=lambda it: it.path)
    ]
    cases = {_cases_path(new): "\n\n".join([f"# Cases for {new.release.version}", *sections]) + "\n"} if shown else {}
    return {**cases, **{path: data for path, data in new.fixtures.items() if old.fixtures.get(path) != data}}


def _notes(old: Version, new: Version) -> str:
    """The changelog from this release's heading down to the last one's."""
    first, last = (re.compile(rf"(\W|v|Version|Release)*{re.escape(it.release.version)}\b") for it in (new, old))
    lines = dropwhile(lambda line: not first.match(line), new.notes.splitlines())
    return "\n".join(takewhile(lambda line: not last.match(line), lines)).strip()


def _cases_path(version: Version) -> str:
    return f"cases/{version.release.version}.md"
