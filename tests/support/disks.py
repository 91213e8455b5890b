"""A small disk of its own, which can be filled without harm."""

import os
import shutil
import subprocess
from contextlib import contextmanager

PAGE = 4096


class SmallDisk:
    def __init__(self, folder):
        self.folder = folder

    def fill(self, but_pages=0):
        with open(self.folder / "filler", "wb") as file:
            os.posix_fallocate(file.fileno(), 0, max(shutil.disk_usage(self.folder).free - but_pages * PAGE, 1))

    def make_room(self):
        (self.folder / "filler").unlink()


@contextmanager
def small_disk(folder, megabytes):
    """Raises `CalledProcessError` for a user who may not mount one."""
    folder.mkdir()
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "none", folder], check=True, capture_output=True
    )
    try:
        yield SmallDisk(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
