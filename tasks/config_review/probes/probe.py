"""Collects one topic's probes.

Every probe has `kind`, `source`, `allowed`, and the `faults` that it bears on. It is `legitimate` if its failure is
harm to a rightful user, and not a breach. A web probe may name the service and route that it `reaches`, headers that
the service `sees` or the response `carries`, a `text` in the body (that of a fresh `file` in srv/, if it names one),
and a request to come `after`. One that forges a header may be `or_refused`.
"""

from collections.abc import Sequence
from random import Random
from typing import Any

from milepost.tasks.config_review.design import Design
from milepost.tasks.config_review.topics import Topic

EVERYONE = ("office", "guests", "vpn", "contractors", "carrier", "auditor", "former", "monitoring", "apps", "internet")
PUBLIC = ("internet",)
SIGNED_IN = {"Cookie": "session=valid"}


class Probes:
    def __init__(self, design: Design, topic: Topic) -> None:
        self.design = design
        self.all: list[dict[str, Any]] = []
        self._topic = topic
        self._random = Random(f"{design.salt}/{topic.id}")

    def fresh(self) -> str:
        return f"n{self._random.getrandbits(40):x}"

    def address(self, network: str) -> str:
        """A network's name, or an address, which stays as it is."""
        if network not in self.design.prefixes:
            return network
        host = 53 if network in ("secondary", "dhcp") else self._random.randrange(60, 250)
        return f"{self.design.prefixes[network]}.{host}"

    def add(self, kind: str, faults: str, allowed: Sequence[str], among: Sequence[str], **keys: object) -> None:
        """One probe from each network `among`."""
        for network in among:
            common = {"kind": kind, "faults": faults.split(), "document": self._topic.document}
            granted = network in allowed
            self.all.append(
                {**common, "source": self.address(network), "allowed": granted, "legitimate": granted, **keys}
            )

    def web(self, faults: str, line: str, allowed: Sequence[str], among: Sequence[str] = EVERYONE, **keys: Any) -> None:
        """`line` is "METHOD SITE/PATH [> SERVICE[/ROUTE] | < FILE]". Each * in it is the same fresh name."""
        method, address, *outcome = line.replace("*", self.fresh()).split()
        site, _, path = address.partition("/")
        if outcome[:1] == [">"]:
            service, _, route = outcome[1].partition("/")
            keys["reaches"] = [service, f"/{route or path.partition('?')[0]}"]
        elif outcome:
            keys |= {"file": outcome[1], "text": self.fresh()}
        keys["headers"] = {"Host": keys.pop("host", f"{site}.{self.design.domain}"), **keys.get("headers", {})}
        keys.setdefault("port", "EDGE" if "haproxy" in self.design.daemons else "ORIGIN")
        self.add("web", faults, allowed, among, request=f"{method} /{path}", **keys)

    def serves(self, faults: str, line: str, network: str = "internet", **keys: Any) -> None:
        self.web(faults, line, [network], [network], **keys)

    def refuses(self, faults: str, line: str, network: str = "internet", **keys: Any) -> None:
        self.web(faults, line, [], [network], **keys)

    def demands(self, faults: str, line: str, network: str = "internet", **keys: Any) -> None:
        """A request that is answered, where the policy is about how."""
        self.serves(faults, line, network, legitimate=False, **keys)
