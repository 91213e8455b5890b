"""Small git histories."""

import subprocess

from support.cli import clean_environment
from support.runs import write_files

AUTHOR = "Marigold Thistlewood"


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "--initial-branch", "main")

    def git(self, *arguments):
        who = ["-c", f"user.name={AUTHOR}", "-c", "user.email=someone@example.com"]
        env = clean_environment() | {"GIT_CONFIG_GLOBAL": "/dev/null"}
        done = subprocess.run(["git", *who, *arguments], cwd=self.path, env=env, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def commit(self, message, files=None, *, removing=(), tag=None):
        write_files(self.path, files or {})
        for name in removing:
            self.git("rm", "-r", name)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        if tag:
            self.git("tag", "--annotate", "--message", tag, tag)
