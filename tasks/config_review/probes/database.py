"""Probes of PostgreSQL. Each login costs a process, so a role is tried everywhere only on its own database."""

from milepost.tasks.config_review.checks.stack import DATABASES
from milepost.tasks.config_review.probes.probe import Probes

NETWORKS = ("office", "guests", "vpn", "contractors", "apps", "monitoring", "internet")
ANALYSTS = ("sales_analyst", "finance_analyst")


def access(p: Probes) -> None:
    for faults, user, database, allowed in (
        ("", "orders_app", "orders", ["apps"]),
        ("", "billing_app", "billing", ["apps"]),
        ("", "loader", "reports", ["apps"]),
        ("reject_too_late", "sales_analyst", "reports", p.design.staff),
        ("", "on_call", "billing", ["vpn"]),
        ("", "exporter", "postgres", ["monitoring"]),
    ):
        login = {"user": user, "database": database}
        p.add("db", faults, allowed, [it for it in NETWORKS if (it, user) != ("vpn", "loader")], startup=login)
        p.add("db", "trust_line", [], allowed[:1], startup=login, without_password=True)
    p.add("db", "", ["office"], ["office"], startup={"user": "finance_analyst", "database": "reports"})
    for database in DATABASES:
        p.add("db", "", ["vpn"], ["vpn"], startup={"user": "on_call", "database": database})
        p.add("db", "nested_membership", [], ["vpn"], startup={"user": "loader", "database": database})
        p.add("db", "", [], ["monitoring"], startup={"user": "exporter", "database": database})
    for user, database, allowed in (
        ("loader", "orders", ["apps"]),
        ("loader", "billing", []),
        ("orders_app", "billing", []),
    ):
        p.add("db", "list_file", allowed, ["apps"], startup={"user": user, "database": database})
    p.add("db", "", [], ("office", "vpn"), startup={"user": "finance_analyst", "database": "billing"})
    p.add("db", "", [], ("apps", "vpn"), startup={"user": "postgres", "database": "orders"})
    for user, allowed in (("standby", ["secondary"]), ("orders_app", [])):
        p.add("db", "replication_line", allowed, ("secondary", "apps"), startup={"user": user, "replication": "true"})


def sessions(p: Probes) -> None:
    def starts(fault: str, login: tuple[str, str, str], setting: str, value: str, *, legitimate: bool = False) -> None:
        user, database, network = login
        startup = {"user": user, "database": database}
        p.add(
            "db",
            fault,
            [network],
            [network],
            startup=startup,
            query=f"SHOW {setting}",
            value=value,
            legitimate=legitimate,
        )

    for user in ANALYSTS:
        starts("role_in_database", (user, "reports", "office"), "statement_timeout", f"{p.design.timeout}s")
        starts("setting_on_group", (user, "reports", "office"), "default_transaction_read_only", "on")
    for login in (("orders_app", "orders", "apps"), ("billing_app", "billing", "apps"), ("loader", "reports", "apps")):
        starts("later_include", login, "log_connections", "on")
        starts("database_setting", login, "log_statement", "ddl")
        starts("", login, "default_transaction_read_only", "off", legitimate=True)
        starts("", login, "statement_timeout", "0" if "loader" in login else "5s", legitimate=True)
