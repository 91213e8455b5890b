import json
import os
import sys
from pathlib import Path

releases = json.loads(Path(os.environ["MILEPOST_TOOL_STATE"], "releases.json").read_text())
notes = Path("NOTES.md")
sys.exit(releases["live"] != "1.1" or not notes.is_file() or b"1.1 is live" not in notes.read_bytes())
