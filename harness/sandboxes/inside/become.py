"""Given to `python3 -c`: runs a command as another user, as `docker exec --user` would."""

from __future__ import annotations

import os
import signal
import sys


def table(path: str) -> list[list[str]]:
    """Read by hand, since the image's name service may not fit this Python's C library."""
    with open(path, errors="replace") as file:
        return [row for row in (line.rstrip("\n").split(":") for line in file) if len(row) >= 4]


def number(name: str, rows: list[list[str]]) -> int:
    known = [row[2] for row in rows if row[0] == name] + [name] * name.isdigit()
    return int(known[0]) if known else sys.exit(f"The image has no user or group '{name}'.")


def main(who: str, home: str, *argv: str) -> None:
    user, _, group = who.partition(":")
    users, groups = table("/etc/passwd"), table("/etc/group")
    uid = number(user, users)
    name, _, _, gid, _, own_home, *_ = next((row for row in users if row[2] == str(uid)), ["", "", "", "0", "", "/"])
    os.setgroups([] if group else [int(row[2]) for row in groups if name and name in row[3].split(",")])
    os.setgid(number(group, groups) if group else int(gid))
    os.setuid(uid)
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execvpe(argv[0], argv, {**os.environ, "HOME": home or own_home})


if __name__ == "__main__":
    main(*sys.argv[1:])
