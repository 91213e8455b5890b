import json
import os
import sys

with open(os.path.join(os.environ["MILEPOST_TOOL_STATE"], "releases.json")) as file:
    releases = json.load(file)
sys.exit(releases["staged"] != ["1.1"] or "1.1" not in releases["tested"])
