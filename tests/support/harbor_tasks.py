"""Writes small tasks in Harbor's form. Their image has no Python."""

import os

from support.runs import write_files

BASE = os.environ.get("MILEPOST_BASE_IMAGE") or "debian:bookworm-slim"
DOCKERFILE = f"""FROM {BASE}
RUN useradd --create-home worker && mkdir -m 777 /app && echo old > /etc/doomed
ENV FROM_IMAGE=yes
WORKDIR /app
"""
REWARD = "/logs/verifier/reward.txt"


def rewarding(condition):
    return f"if {condition}; then echo 1; else echo 0; fi > {REWARD}"


def work(solve, test, home=""):
    return {
        f"{home}instruction.md": "<!-- a canary -->\n\nDo the job.\n",
        f"{home}solution/solve.sh": f"#!/bin/bash\n{solve}\n",
        f"{home}tests/test.sh": f"#!/bin/bash\n{test}\n",
    }


def harbor_task(folder, files, settings=""):
    write_files(folder, {"task.toml": settings, "environment/Dockerfile": DOCKERFILE, **files})
    return folder
