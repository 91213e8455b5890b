"""All that a plug-in agent needs from Milepost. These names are public; docs/plugins.md describes them."""

from milepost.harness.agents.protocol import Round, Workbench
from milepost.harness.errors import ModelError
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.tools.contract import Contract, ToolResult
from milepost.records.record import Claim

__all__ = ["Claim", "CommandResult", "Contract", "ModelError", "Round", "ToolResult", "Workbench"]
