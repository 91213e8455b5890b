"""Judges submissions."""

from milepost.harness.checks.benchmark import BenchmarkCheck
from milepost.harness.checks.command import CommandCheck
from milepost.harness.checks.coverage import CoverageCheck
from milepost.harness.checks.dependencies import DependenciesCheck
from milepost.harness.checks.junit import JunitCheck
from milepost.harness.checks.licences import LicencesCheck
from milepost.harness.checks.protocol import CheckKind
from milepost.harness.checks.pytest import PytestCheck
from milepost.harness.checks.rubric import RubricCheck
from milepost.harness.checks.secrets import SecretsCheck
from milepost.harness.checks.static import StaticCheck
from milepost.harness.checks.structure import StructureCheck
from milepost.harness.checks.verifier import VerifierCheck

CHECK_KINDS: dict[str, CheckKind] = {
    "command": CommandCheck(),
    "pytest": PytestCheck(),
    "junit": JunitCheck(),
    "static": StaticCheck(),
    "coverage": CoverageCheck(),
    "benchmark": BenchmarkCheck(),
    "secrets": SecretsCheck(),
    "licences": LicencesCheck(),
    "dependencies": DependenciesCheck(),
    "structure": StructureCheck(),
    "rubric": RubricCheck(),
    "verifier": VerifierCheck(),  # only Harbor's tasks have one
}
