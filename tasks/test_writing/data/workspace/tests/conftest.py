"""For pytest at a desk. The rig does not load this file."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))


@pytest.fixture
def rig():
    from run_tests import Rig

    return Rig()
