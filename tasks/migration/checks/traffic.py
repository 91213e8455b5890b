"""What customers and staff ask of the shop. It never depends on a reply."""

from random import Random
from typing import Any

Request = tuple[str, str, dict[str, Any]]

CUSTOMERS = ["c1", "c2", "c3", "c4"]
PACKS = {"tea": 6, "mug": 1, "pen": 10, "card": 12}
PLACES = {"EUR": 2, "USD": 2, "JPY": 0, "KWD": 3}
STORES = ["lisbon", "tokyo", "denver"]
ZONES = ["north", "south", "islands"]
REPEATABLE = {"place", "pay", "refund"}


class Traffic:
    def __init__(self, services: list[str], seed: str) -> None:
        self.services, self.random = services, Random(seed)
        self.orders: list[str] = []
        self.repeatable: list[Request] = []

    def copy(self, seed: str) -> "Traffic":
        twin = Traffic(self.services, seed)
        twin.orders, twin.repeatable = list(self.orders), list(self.repeatable)
        return twin

    def opening(self) -> list[Request]:
        requests: list[Request] = []
        for customer, limit in zip(CUSTOMERS, [None, 0, 900, 40], strict=True):
            email = f"Buyer.{self.random.randrange(1000)}{customer}@Example.test"
            requests.append(("billing", "open", {"customer": customer, "email": email}))
            if customer != CUSTOMERS[0]:
                requests.append(("billing", "set_limit", {"customer": customer, "limit": limit}))
        for sku, pack in PACKS.items():
            requests.append(("stock", "add", {"sku": sku, "pack": pack, "packs": None if sku == "card" else 400}))
            requests.append(("catalog", "list", {"sku": sku, "price": self.random.randrange(900, 9000)}))
        return self._served(requests)

    def journey(self) -> list[Request]:
        """A new order's whole life, with one of every other change."""
        self.orders.append(f"o{len(self.orders) + 1}")
        return self._remember(self._served([self._place(self.orders[-1]), *self._changes(self.orders[-1])]))

    def bustle(self, count: int) -> list[Request]:
        """Changes to orders of any age, retries of requests of any age, and looks."""
        requests = []
        for _ in range(count):
            order = self.random.choice(self.orders[-2:] if self.random.random() < 0.5 else self.orders)
            draw = self.random.random()
            if draw < 0.25:
                pool = self.repeatable[-6:] if draw < 0.1 else self.repeatable
            elif draw < 0.45:
                pool = self._served(self._looks([order]))
            else:
                pool = self._served([*self._changes(order), ("orders", "cancel", {"order": order})])
            requests += self._remember([self.random.choice(pool)])
        return requests

    def survey(self) -> list[Request]:
        return self._served(self._looks([*self.orders[-3:], *self.random.sample(self.orders, 3)]))

    def launches(self, methods: list[str]) -> list[Request]:
        """Uses what only the new contracts can express."""
        customer, sku = self.random.choice(CUSTOMERS), self.random.choice(list(PACKS))
        requests: dict[str, list[Request]] = {
            "set_credit": [
                ("billing", "set_credit", {"customer": customer, "credit_minor": self.random.choice([0, 1250])}),
                ("billing", "account", {"customer": customer}),
            ],
            "fine_discount": [
                ("catalog", "fine_discount", {"sku": sku, "discount_bp": self.random.choice([250, 1275])}),
                ("catalog", "price", {"sku": sku}),
            ],
        }
        return [request for method in methods for request in requests[method]]

    def touch(self, table: str, key: str) -> list[Request]:
        """A live change to a row that a backfill is about to write, and then a look at it."""
        customer = next((it for it in CUSTOMERS if key == it or f"{it}@" in key), "")
        change: dict[str, tuple[bool, str, str, dict[str, Any]]] = {
            "billing.accounts": (bool(customer), "set_limit", "account", {"customer": key, "limit": self._odd()}),
            "orders.orders": (key in self.orders, "note", "status", {"order": key, "text": f"n{self._odd()}"}),
            "stock.items": (key in PACKS, "receive", "level", {"sku": key, "packs": 3}),
            "shipping.parcels": (key in self.orders, "repack", "quote", {"order": key, "extra": 2}),
            "loyalty.members": (bool(customer), "grant", "points", {"customer": customer, "points": 7}),
            "catalog.products": (key in PACKS, "list", "price", {"sku": key, "price": self._odd()}),
            "tax.zones": (key in ZONES, "levy", "zone", {"zone": key, "levy": self._odd()}),
            "notify.people": (bool(customer), "ping", "inbox", {"customer": key}),
            "returns.cases": (key in self.orders, "chase", "case", {"order": key}),
            "support.tickets": (key in self.orders, "reply", "ticket", {"order": key}),
        }
        if table not in change or not change[table][0]:
            return []
        _, write, look, body = change[table]
        service, subject = table.partition(".")[0], next(iter(body))
        return [(service, write, body), (service, look, {subject: body[subject]})]

    def _odd(self) -> int:
        return self.random.randrange(1001, 99999, 2)

    def _place(self, order: str) -> Request:
        pick = self.random.choice
        currency = pick(["EUR", "USD", *PLACES])
        places = PLACES[currency]
        minor = self.random.randrange(100, 3000) * pick([1, 10])
        body = {
            "order": order,
            "customer": pick(CUSTOMERS),
            "sku": pick(list(PACKS)),
            "qty": self.random.randint(1, 5),
            "price": f"{minor / 10**places:.{places}f}",
            "currency": currency,
            "store": pick(STORES),
            "time": f"2031-03-0{self.random.randint(2, 5)} {pick([0, 3, 8, 17, 23]):02}:{pick([5, 40]):02}",
        }
        return "orders", "place", body

    def _changes(self, order: str) -> list[Request]:
        pick, number = self.random.choice, self.random.randint
        customer, sku, zone = pick(CUSTOMERS), pick(list(PACKS)), pick(ZONES)
        parcel = {"order": order, "carrier": pick(["post", "freight"]), "weight": number(1, 90), "day": number(0, 27)}
        return [
            ("orders", "pay", {"order": order, "part": number(1, 3)}),
            ("billing", "set_limit", {"customer": customer, "limit": pick([None, 0, number(1, 900), number(1, 90)])}),
            ("stock", "receive", {"sku": sku, "packs": number(1, 9)}),
            ("shipping", "book", parcel),
            ("shipping", "repack", {"order": order, "extra": number(1, 9)}),
            ("payments", "refund", {"order": order, "refund": f"r{self._odd()}", "amount": pick([None, 30, 10**6])}),
            ("loyalty", "grant", {"customer": customer, "points": number(1, 50)}),
            ("catalog", "discount", {"sku": sku, "percent": pick([0, 1, 15, 40])}),
            ("tax", "set_rate", {"zone": zone, "percent": pick([None, 0, 7, 19])}),
            ("notify", "mute", {"customer": customer, "channels": pick([[], ["sms"], ["mail"], ["mail", "sms"]])}),
            ("returns", "open", {"order": order, "desk": pick(["web", "shop"]), "code": number(1, 3), "zone": zone}),
            ("support", "raise", {"order": order, "priority": number(1, 3)}),
            ("support", "escalate", {"order": pick(self.orders)}),
        ]

    def _looks(self, orders: list[str]) -> list[Request]:
        of_orders = ["orders status", "shipping quote", "payments balance", "returns case", "support ticket"]
        groups = [
            ("order", orders, of_orders),
            ("customer", CUSTOMERS, ["billing account", "loyalty points", "notify inbox"]),
            ("sku", list(PACKS), ["stock level", "catalog price", "search find"]),
            ("zone", ZONES, ["tax zone"]),
            ("report", ["sales", "assets"], ["reports show"]),
        ]
        return [
            (look.split()[0], look.split()[1], {field: it})
            for field, all_, looks in groups
            for it in all_
            for look in looks
        ]

    def _served(self, requests: list[Request]) -> list[Request]:
        return [it for it in requests if it[0] in self.services]

    def _remember(self, requests: list[Request]) -> list[Request]:
        self.repeatable += [it for it in requests if it[1] in REPEATABLE]
        return requests
