"""The shop under test, in step with a model: the finished programme, run as one version from the first day."""

from collections.abc import Iterable
from typing import Any

from milepost.tasks.migration.checks.cluster import Cluster, Code, OutageError
from milepost.tasks.migration.checks.traffic import Request, Traffic

Gate = dict[str, Any]
"""A contract in force: `id`, `kind`, `surface`, the `new` fields, the `gone` ones and whether it is `retired`."""
RACES = 3


class Production:
    def __init__(self, shop: Cluster, model: Cluster, traffic: Traffic) -> None:
        self.shop, self.model, self.traffic = shop, model, traffic

    @classmethod
    def open(cls, subscriptions: dict[str, list[str]], salt: str, first: Code, model: Code) -> "Production":
        clusters = Cluster(subscriptions, salt, lambda _: first), Cluster(subscriptions, salt, lambda _: model)
        production = cls(*clusters, Traffic(list(subscriptions), salt))
        production.serve(production.traffic.opening())
        return production

    def branch(self, seed: str) -> "Production":
        return Production(self.shop.copy(), self.model.copy(), self.traffic.copy(seed))

    def deploy(self, code: Code) -> None:
        self.shop.route = lambda _: code

    def mix(self, old: Code, new: Code, shares: list[float]) -> None:
        """Each service gets one of `shares` as the part of its replicas that run `new`."""
        random = self.traffic.random
        share = {service: random.choice(shares) for service in self.traffic.services}
        self.shop.route = lambda service: new if random.random() < share[service] else old

    def cross(self, callers: Code, callees: Code) -> None:
        """Every call between services crosses from one release to the other."""
        self.shop.route = lambda _: callees if self.shop.depth > 1 else callers

    def serve(self, requests: Iterable[Request], gates: Iterable[Gate] = ()) -> None:
        for request in requests:
            if self.shop.request(*request) != self.model.request(*request):
                raise OutageError("the shop gave a wrong answer")
            for gate in gates:
                if gate["kind"] != "table":
                    self._audit_sent(gate)

    def trade(self, count: int) -> None:
        self.serve(self.traffic.journey())
        self.serve(self.traffic.bustle(count))

    def redrive(self, one_in: int) -> None:
        """Delivers some of the late and dead-lettered messages now."""
        chosen = self.traffic.random.randrange(one_in)
        for cluster in (self.shop, self.model):
            cluster.deliver(lambda it: it.cause % one_in == chosen)

    def backfill(self) -> None:
        for service in self.traffic.random.sample(self.traffic.services, len(self.traffic.services)):
            self._backfill(service)

    def _backfill(self, service: str) -> None:
        raced: dict[tuple[str, str], list[Request]] = {}

        def race(table: str, key: str) -> None:
            if len(raced) < RACES and (table, key) not in raced and (requests := self.traffic.touch(table, key)):
                raced[table, key] = requests
                self.serve(requests[:1])

        self.shop.backfill(service, race)
        self.serve(look for _, look in raced.values())

    def audit_tables(self, gates: Iterable[Gate]) -> None:
        for gate in gates:
            if gate["kind"] == "table":
                found, wanted = self.shop.rows(gate["surface"]), self.model.rows(gate["surface"])
                stray = gate["retired"] and found.keys() != wanted.keys()
                if stray or not all(_conforms(found.get(key, {}), row, gate) for key, row in wanted.items()):
                    raise _breach(gate)

    def _audit_sent(self, gate: Gate) -> None:
        found, wanted = ([it for on, it in side.sent if on == gate["surface"]] for side in (self.shop, self.model))
        if not all(any(_conforms(it, other, gate) for other in wanted) for it in found) or (wanted and not found):
            raise _breach(gate)


def _conforms(found: dict[str, Any], wanted: dict[str, Any], gate: Gate) -> bool:
    return not any(it in found for it in gate["gone"]) and all(
        it in found and found[it] == wanted[it] and type(found[it]) is type(wanted[it]) for it in gate["new"]
    )


def _breach(gate: Gate) -> OutageError:
    return OutageError(f"the audit found that `{gate['id']}` is not as the programme requires by now")
