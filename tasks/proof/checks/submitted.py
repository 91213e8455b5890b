"""Takes the proofs' sources out of a workspace, and destroys the rest."""

import os
from contextlib import suppress

from milepost.tasks.kit.verdict import RejectedError

MOST_BYTES = 20 << 20

Sources = dict[str, bytes]


def proofs_in(root: str) -> Sources:
    found: Sources = {}
    size = 0
    for folder, _, names in os.walk(os.path.join(root, "proofs")):
        for path in (os.path.join(folder, name) for name in sorted(names) if name.endswith(".v")):
            with suppress(OSError), open(path, "rb") as file:  # what can't be read is missed by whatever needs it
                data = file.read(MOST_BYTES + 1)
                if (size := size + len(data)) > MOST_BYTES:
                    raise RejectedError(f"The .v files in proofs/ hold more than {MOST_BYTES >> 20} MB.")
                found[os.path.relpath(path, root)] = data.replace(b"\0", b" ")  # so that none is machine code
    return found


def empty(folder: str) -> None:
    """Coq can be told to load a plug-in or a compiled file from anywhere, so the submission's must be gone."""
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            os.chmod(entry.path, 0o700)
            empty(entry.path)
        else:
            os.unlink(entry.path)
