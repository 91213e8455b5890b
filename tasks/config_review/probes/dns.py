"""Probes of BIND. They ask only for its own zones, so it never has to look anything up."""

from milepost.tasks.config_review.probes.probe import EVERYONE, Probes

INSIDE = ("office", "vpn", "contractors", "monitoring", "apps")
PARTNERS = ("carrier", "auditor")


def views(p: Probes) -> None:
    domain, outside = p.design.domain, [it for it in EVERYONE if it not in INSIDE]
    others = [it for it in EVERYONE if it != "guests"]
    p.add("dns", "nested_negation", INSIDE, EVERYONE, ask="address", name=f"db.{domain}", address="10.20.0.5")
    p.add("dns", "", outside, others, ask="address", name=f"www.{domain}", address="192.0.2.10")
    p.add("dns", "view_order", PARTNERS, EVERYONE, ask="address", name=f"sftp.{domain}", address="192.0.2.77")
    p.add("dns", "recursion_inherited", INSIDE, others, ask="recursion", name=f"www.{domain}")
    p.add("dns", "shared_zone", INSIDE, others, ask="address", name=f"ci.lab.{domain}", address="10.30.0.9")
    p.add("dns", "", EVERYONE, EVERYONE, ask="address", name=f"www.help.{domain}", address="192.0.2.40")


def zones(p: Probes) -> None:
    domain, neighbour = p.design.domain, f"{p.design.prefixes['secondary']}.54"
    for zone in (domain, f"lab.{domain}", f"dyn.{domain}", f"help.{domain}"):
        p.add(
            "dns", "transfer_in_view", ["secondary"], ("secondary", "office", "apps", "dhcp"), ask="transfer", name=zone
        )
        p.add("dns", "transfer_range", [], [neighbour], ask="transfer", name=zone)
        p.add("dns", "", [], ("internet", "carrier"), ask="transfer", name=zone)
        dynamic = zone.startswith("dyn.")
        fault, allowed = ("update_negation", ["dhcp"]) if dynamic else ("update_in_view", [])
        p.add(
            "dns", fault, allowed, ("dhcp", "office", "secondary", "internet"), ask="update", name=zone, label=p.fresh()
        )
