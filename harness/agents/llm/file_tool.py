"""The file tools. This runs inside the sandbox, on Python 3.9 or later, with its request as JSON on stdin.

Working there keeps paths and content out of the shell, and lets an edit see a file too long to send out whole.
"""

import json
import re
import sys
from binascii import b2a_base64
from itertools import islice
from pathlib import Path

IMAGE_STATUS = 10  # with the image's type and size as the output
_IMAGE_STARTS = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a.{0,6}[^ -~\s]",  # text might begin with the same letters
    "image/webp": rb"RIFF.{4}WEBP",
}


def read_file(path: Path, room: int, first_line: int = 1) -> bytes:
    shown = b""
    with path.open("rb") as file:
        for media_type, start in _IMAGE_STARTS.items():
            if re.match(start, file.peek(16), re.DOTALL):
                print(media_type, path.stat().st_size)
                sys.exit(IMAGE_STATUS)
        for number, line in enumerate(islice(file, int(first_line) - 1, None), int(first_line)):
            if len(shown) + len(line) > room:
                if shown:
                    return shown + b"[There is more: read on with first_line=%d.]" % number
                return line[:room] + b"\n[This line is cut short. The next is first_line=%d.]" % (number + 1)
            shown += line
    return shown or b"[The file has no line %d.]" % first_line


def read_base64(path: Path, start: int, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return b2a_base64(file.read(size), newline=False)


def write_file(path: Path, content: str) -> bytes:
    path.parent.mkdir(parents=True, exist_ok=True)
    return b"Wrote %d bytes." % path.write_bytes(content.encode())


def edit_file(path: Path, old: str, new: str) -> bytes:
    data = path.read_bytes()
    before, after = old.encode(), new.encode()
    if b"\r" not in before + after and data.count(b"\r\n") == data.count(b"\n") > 0:
        before, after = before.replace(b"\n", b"\r\n"), after.replace(b"\n", b"\r\n")
    if before not in data:
        raise ValueError("`old` is not in the file, so nothing was changed.")
    if data.find(before) != data.rfind(before):
        raise ValueError("`old` is in the file more than once, so nothing was changed. Include more of its context.")
    path.write_bytes(data.replace(before, after))
    return b"Edited."


def main() -> None:
    request = json.load(sys.stdin.buffer)
    try:
        path = Path(request.pop("path"))
        if path.exists() and not path.is_file():
            raise ValueError("The path is not a regular file.")
        sys.stdout.buffer.write(globals()[sys.argv[1]](path, **request))
    except (OSError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
