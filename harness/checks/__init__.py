"""Judges submissions."""

from milepost.harness.checks.command import CommandCheck
from milepost.harness.checks.protocol import CheckKind
from milepost.harness.checks.pytest import PytestCheck

CHECK_KINDS: dict[str, CheckKind] = {"command": CommandCheck(), "pytest": PytestCheck()}
