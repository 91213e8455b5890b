"""The installed command, and an environment for it that holds no one's keys."""

import os
import sys
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("milepost"))
PASSED_ON = ("PATH", "HOME", "TMPDIR", "LANG", "XDG_RUNTIME_DIR", "MILEPOST_BASE_IMAGE", "MILEPOST_BUILD_NETWORK")


def clean_environment():
    return {name: value for name, value in os.environ.items() if name in PASSED_ON or name.startswith("DOCKER_")}
