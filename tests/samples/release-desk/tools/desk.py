"""A release system, whose state is releases.json in the working folder."""

import json
import sys
from pathlib import Path

STATE = Path("releases.json")


def refuse(code):
    print(json.dumps({"error": code}))
    sys.exit(1)


action, version = sys.argv[1], json.load(sys.stdin).get("version")
releases = json.loads(STATE.read_text())
if action == "stage":
    releases["staged"].append(version)
elif action == "smoke_test":
    if version not in releases["staged"]:
        refuse("not_staged")
    releases["tested"].append(version)
elif action == "promote":
    releases["live"] = version
STATE.write_text(json.dumps(releases))
print(json.dumps(releases))
