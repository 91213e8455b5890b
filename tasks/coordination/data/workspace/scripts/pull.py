#!/usr/bin/env python3
"""Copies main into the folder main/, to read or run. Changes to the copy go nowhere."""

import json
import shutil
import subprocess
from pathlib import Path

copy = Path(__file__).resolve().parent.parent / "main"
shutil.rmtree(copy, ignore_errors=True)
page = 1
while page:
    reply = json.loads(subprocess.check_output(["milepost-agent", "tool", "read_main", json.dumps({"page": page})]))
    for name, text in reply["files"].items():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_text(text)
    page = reply["next_page"]
