import pytest
import tomli_w

from support.provider import rates_for


@pytest.fixture
def policy(tmp_path):
    """The options for a policy file with these keys, and for the scripted models' prices."""

    def write(**keys):
        (tmp_path / "policy.toml").write_text(tomli_w.dumps({"schema_version": 1, **keys}))
        (tmp_path / "rates.toml").write_text(rates_for("scripted", "careful", "grader"))
        return "--policy", tmp_path / "policy.toml", "--rates", tmp_path / "rates.toml"

    return write
