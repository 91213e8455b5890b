"""Writes a sanitized copy of a task's folder."""

import json
import os
import random
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from milepost.harness.globs import covered
from milepost.harness.sanitize.findings import Finding, Kind
from milepost.harness.sanitize.reading import CHANGES_FILE, entries, text_of
from milepost.harness.sanitize.scanner import Scanner, Wishes
from milepost.harness.sanitize.stand_ins import StandIns
from milepost.harness.sanitize.words import Words
from milepost.harness.tasks.files import TASK_FILE
from milepost.records.errors import InputError
from milepost.records.run_folder import require_unused, whole_folder
from milepost.records.text import counted, some

MAX_NAMED = 20


@dataclass(frozen=True)
class Cleaning:
    wishes: Wishes
    mapping: Path
    allowed: Sequence[str] = ()  # patterns for the files that are not text, and may be copied all the same


@dataclass
class Changes:
    """Paths are those of the copy."""

    changed: list[dict[str, object]] = field(default_factory=list)
    held_back: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # copied as they are, since the user allowed it
    unmet_terms: list[str] = field(default_factory=list)  # which are private, so the copy does not list them

    @property
    def counts(self) -> Counter[str]:
        return Counter(str(change["kind"]) for change in self.changed)

    def summary(self, out: Path, mapping: Path) -> list[str]:
        places = [f"{kind}: replaced in {counted(count, 'place')}" for kind, count in self.counts.most_common()]
        said = places or ["Nothing was found."]
        # Each milestone may have its own copy of a file, so only the first of a name is shown.
        firsts = sorted({Path(it).name: it for it in reversed(self.held_back)}.values())
        said += [f"Held back, since it is not text: {it}. --allow copies it unread." for it in firsts[:MAX_NAMED]]
        said += [f"Held back in all: {len(self.held_back):,} files."] * (len(self.held_back) > len(firsts[:MAX_NAMED]))
        said += [f"Copied unread: {counted(len(self.unread), 'file')}."] * bool(self.unread)
        if self.unmet_terms:
            said.append(f"Warning: these terms were not found, so check them: {some(self.unmet_terms, MAX_NAMED)}.")
        said += [
            f"Wrote {out}; its {CHANGES_FILE} lists the changes. Keep {mapping} private: it has the original values."
        ]
        return said


def sanitize(task: Path, out: Path, cleaning: Cleaning) -> Changes:
    wishes, mapping, allowed = cleaning.wishes, cleaning.mapping, cleaning.allowed
    _check_source(task, out, mapping)
    check_places(out, mapping)
    scanner = Scanner(wishes)
    paths = list(entries(task))
    in_names = {path: scanner.learn(path) for path in paths}
    in_texts = {path: scanner.learn(text) for path in paths if (text := text_of(task / path)) is not None}
    stand_ins, changes = StandIns(random.SystemRandom(), scanner.known_words), Changes()

    def cleaned(text: str, own: Sequence[Finding]) -> tuple[str, list[tuple[str, int]]]:
        """With the kind and the line of each change."""
        pieces, made, done, line = [], [], 0, 1
        for it in scanner.find(text, own):
            line += text.count("\n", done, it.start)
            made.append((it.kind.value, line))
            line += text.count("\n", it.start, it.end)
            pieces += [text[done : it.start], stand_ins.of(it.kind, text[it.start : it.end])]
            done = it.end
        return "".join([*pieces, text[done:]]), made

    with whole_folder(out) as copy:
        for path in paths:
            name, made = cleaned(path, in_names[path])
            changes.changed += [{"path": name, "in": "name", "kind": kind} for kind, _ in made]
            source, target = task / path, copy / name
            if os.path.lexists(target):
                raise InputError(f"{source}: its stand-in's name is another file's. Run it again, to draw another.")
            target.parent.mkdir(parents=True, exist_ok=True)
            if (text := text_of(source)) is not None:
                text, made = cleaned(text, in_texts[path])
                changes.changed += [{"path": name, "line": line, "kind": kind} for kind, line in made]
                _write(source, target, text)
            elif source.is_dir():
                target.mkdir()
            elif source.is_file() and covered(path, allowed):
                shutil.copy(source, target)
                changes.unread.append(name)
            else:
                changes.held_back.append(name)
        made_up = sorted(new for pairs in stand_ins.made.values() for new in pairs.values())
        paths_listed = {"changed": changes.changed, "held_back": changes.held_back, "unread": changes.unread}
        listed = {"schema_version": 1, **paths_listed, "stand_ins": made_up, "kept": wishes.keep}
        (copy / CHANGES_FILE).write_text(json.dumps(listed, indent=1) + "\n")
        _make_private_folder(mapping.parent)
        with open(mapping, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            json.dump({kind: pairs for kind, pairs in stand_ins.made.items() if pairs}, file, indent=1)
    replaced = "\0\0\0\0".join(old for pairs in stand_ins.made.values() for old in pairs)
    changes.unmet_terms = [f"'{it}'" for it in wishes.terms if not any(Words([it], Kind.TERM).find(replaced))]
    return changes


def default_mapping(out: Path) -> Path:
    return Path(f"{out.resolve()}.private", "mapping.json")


def _make_private_folder(folder: Path) -> None:
    """A task is often committed with all that is beside it, so a new folder hides itself from git."""
    if not folder.exists():
        folder.mkdir(0o700, parents=True)
        (folder / ".gitignore").write_text("*\n")


def _write(source: Path, target: Path, text: str) -> None:
    if source.is_symlink():
        target.symlink_to(text)
    else:
        target.write_bytes(text.encode())
        shutil.copymode(source, target)


def _check_source(task: Path, out: Path, mapping: Path) -> None:
    if not (task / TASK_FILE).is_file():
        raise InputError(f"{task}: has no {TASK_FILE}. Name a task's folder.")
    if out.resolve().is_relative_to(task.resolve()):
        raise InputError(f"--out {out}: is within the task, which is never altered. Name a folder outside it.")
    _keep_outside(mapping, task)


def _keep_outside(mapping: Path, folder: Path) -> None:
    if mapping.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"--mapping {mapping}: it holds the original values, so keep it outside both tasks.")


def check_places(out: Path, mapping: Path) -> None:
    _keep_outside(mapping, out)
    if mapping.exists():
        raise InputError(f"--mapping {mapping}: already exists. Choose a new name, or remove it.")
    require_unused(out)
