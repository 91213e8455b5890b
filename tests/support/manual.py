"""The README and the docs, and the commands that they speak of."""

import re

import click

from milepost.cli.main import main
from support.paths import REPOSITORY

PAGES = {
    page.relative_to(REPOSITORY).as_posix(): page.read_text("utf-8")
    for page in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]
}


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def shell_lines(page):
    lines = "".join(examples(page, "sh")).replace("\\\n", " ").splitlines()
    return [" ".join(line.partition("  #")[0].split()) for line in lines if line]


def every_command(command=main, name="milepost"):
    """By the words that call it."""
    found, context = {name: command}, click.Context(command)
    for word in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= every_command(command.get_command(context, word), f"{name} {word}")
    return found


def flags(command):
    return {flag for option in command.params for flag in (*option.opts, *option.secondary_opts) if flag[0] == "-"}
