"""Renders a family's `data/` folder."""

import re
from collections.abc import Mapping
from pathlib import Path

import jinja2

from milepost.tasks.kit.files import Files
from milepost.tasks.kit.task_file import CANARY

SUFFIX = ".j2"


class Templates:
    """Files that end in `.j2` are Jinja templates and lose the suffix. Others are taken as they are."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._jinja = jinja2.Environment(
            loader=jinja2.FileSystemLoader(root),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        self._jinja.globals["canary"] = CANARY

    def render(self, name: str, context: Mapping[str, object]) -> str:
        if name.endswith(SUFFIX):
            return self._jinja.get_template(name).render(context)
        return (self._root / name).read_text(encoding="utf-8")

    def render_folder(self, folder: str, context: Mapping[str, object]) -> Files:
        """Renders every file below `folder`. A template that comes out blank yields no file."""
        files = {}
        for path in sorted((self._root / folder).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:  # pip byte-compiles data too
                name = path.relative_to(self._root / folder).as_posix()
                if (text := self.render(f"{folder}/{name}", context)).strip():
                    files[name.removesuffix(SUFFIX)] = text
        return files


def tidy(markdown: str) -> str:
    """Paragraphs that a template left out leave blank lines behind."""
    return re.sub(r"\n{3,}", "\n\n", markdown).strip() + "\n"
