"""Reads answers and pages as people type and save them."""

import json
import os
import re
from typing import Any

from milepost.tasks.kit.verdict import RejectedError

LARGEST = 1 << 20


def read_text(path: str) -> str:
    if not os.path.isfile(path):
        raise RejectedError(f"{path} is missing.")
    try:
        with open(path, "rb") as file:
            data = file.read(LARGEST + 1)
        if len(data) > LARGEST:
            raise RejectedError(f"{path} is larger than 1 MB.")
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig").replace("\r\n", "\n")
    except (OSError, UnicodeError):
        raise RejectedError(f"{path} can't be read as UTF-8 text.") from None


def read_answers(path: str) -> dict[str, Any]:
    try:
        entries = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise RejectedError(f"{path} is not JSON: {error}") from None
    if not isinstance(entries, dict):
        raise RejectedError(f"{path} must hold an object, with a key for each question.")
    return {key.strip().upper(): entry for key, entry in entries.items()}


def meaning(answer: object) -> object:
    """Equal for any two ways of typing the same answer."""
    if isinstance(answer, list):
        return sorted({_word(it) for it in answer})
    return _word(answer)


def _word(answer: object) -> str:
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    if not isinstance(answer, str | int | float):
        return ""
    word = " ".join(str(answer).lower().split()).strip("*`").removeprefix("the ")
    number = re.fullmatch(r"(?:eur|€)? ?(\d+(?:,\d{3})*)(?:\.0+)? ?(?:eur|euros|€)?", word)
    return number[1].replace(",", "") if number else word


def document_name(citation: str) -> str:
    """`archive/dr-1234.md` is DR-1234."""
    return citation.strip().upper().replace("\\", "/").rpartition("/")[2].removesuffix(".MD")


def split_page(text: str) -> tuple[dict[str, str], str]:
    """The figure in each row, and the rest of the page less its spacing and its revision note."""
    figures, rest = {}, []
    for line in re.split(r"(?im)^#+\s*revision note", text)[0].splitlines():
        cells = [it.strip() for it in line.strip().strip("|").split("|")]
        if len(cells) > 1 and re.fullmatch(r"R\d+", cells[0]):
            figures[cells[0]] = cells.pop()
        if line.strip("|-: \t"):
            rest += cells
    return figures, "".join("".join(rest).split())
