"""Reads a policy file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from milepost.harness.agents.spec import Spec
from milepost.harness.digests import digest_of_settings
from milepost.harness.gateway.access import Route
from milepost.harness.gateway.endpoint import Provider
from milepost.records.policy import Channel, Level, Policy, Subject
from milepost.records.settings_files import field_error, read_settings

SCHEMA = Path(__file__).with_name("policy.schema.json")


@dataclass(frozen=True)
class Controls:
    """A policy, and the parts of its file that can't change a record."""

    policy: Policy = field(default_factory=Policy)
    routes: dict[str, Route] = field(default_factory=dict)  # by their keys in `[models]`
    notify: str | None = None
    wait_minutes: float | None = None

    @property
    def digest(self) -> str | None:
        return None if self.policy == Policy() else digest_of_settings(self.policy)


def load_controls(path: Path | None, *, on_workers: bool = False) -> Controls:
    if path is None:
        return Controls()
    data = read_settings(path, SCHEMA)
    policy = msgspec.convert(data, Policy, strict=False)
    _require_sense(path, policy)
    providers = msgspec.convert(data.get("providers", {}), dict[str, Provider])
    routes = {
        job: Spec(f"{path}: models.{job}", "", providers=providers, on_workers=on_workers).route(name)
        for job, name in data.get("models", {}).items()
    }
    return Controls(policy, routes, data.get("notify"), data.get("wait_minutes"))


def _require_sense(path: Path, policy: Policy) -> None:
    """A control that could never act would be taken for one that found nothing."""
    for name, category in policy.categories.items():
        place = ["categories", name]
        for index, pattern in enumerate(category.match):
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                raise field_error(
                    path, [*place, "match", index], f"not a regular expression ({error}). Correct it."
                ) from None
            if re.search(r"[\x00-\x08]", pattern):
                raise field_error(
                    path, [*place, "match", index], "holds a control character. Write it in single quotes."
                )
        if not (category.match or category.tools or (category.description and policy.models.classifier)):
            raise field_error(
                path, place, "matches nothing. Give it match, tools, or a description and models.classifier."
            )
        if category.tools and Subject.ACTION not in category.applies_to:
            raise field_error(path, [*place, "tools"], 'can match only actions. Add "action" to applies_to.')
        if category.channel is Channel.MODEL and not policy.models.conservative:
            raise field_error(path, [*place, "channel"], "needs models.conservative. Name that model.")
        if category.channel is not Channel.APPROVAL and category.level is not Level.HIGH:
            raise field_error(path, [*place, "channel"], 'is only for high risk. Set level = "high", or leave it out.')
    if policy.models.classifier and not any(category.description for category in policy.categories.values()):
        raise field_error(path, ["models", "classifier"], "has nothing to look for. Give a category a description.")
