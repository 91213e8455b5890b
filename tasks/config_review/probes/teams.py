"""Probes of what other teams need from us: machines in administration, and configuration that they own."""

from milepost.tasks.config_review.probes.probe import SIGNED_IN, Probes


def integrations(p: Probes) -> None:
    """Every right, what the careless readings would add, and each right's nearest wrong."""
    if not (estate := p.design.estate):
        return
    right = estate.grants()
    flipped = [it._replace(method="PUT" if it.method == "GET" else "GET") for it in right[::3]]
    logged = [(it.address, it.area, it.method) for it in estate.uses]
    for grant in sorted({*right, *estate.grants(dated=False), *flipped, *logged}):
        address, area, method = grant
        aliased = any(it.mount and (it.area, it.method) == (area, method) for it in estate.uses)
        line = f"{method} portal{'/v1' if aliased else ''}/admin/{area}/* > portal/admin/{area}/*"
        p.web("", line, [address] if grant in right else [], [address])
    address, area, method = right[0]
    p.web("", f"{method} portal/admin/{area}/* > portal", ["vpn"], ("vpn", "apps", "internet"))
    p.refuses("", f"{method} portal/admin/* > portal", address)


def returns(p: Probes) -> None:
    staff, release = p.design.staff, {"returns-release": p.design.next_release}
    forged = {"Client-IP": p.address("office"), "Remote-User": "admin", "Remote_User": "admin"}
    tenant = {"tenant": "retail"} if p.design.has("tenant") else {}
    for line in (
        "GET portal/returns/* > portal",
        "GET portal/returns/parcels/* > portal/orders/*",
        "GET portal/returns/items/* > portal/catalog/*",
        "POST portal/returns/items/search > portal/catalog/search",
    ):
        source = p.address("internet")
        seen = {"client-ip": source, "remote-user": "", **tenant}
        p.serves("", line, source, sees=release | seen)
        p.demands("", line, source, headers=forged, sees=seen, or_refused=True)
    source = p.address("apps")
    seen = {"client-ip": source, "remote-user": ""}
    p.demands("", "GET portal/returns/* > portal", source, headers=forged, sees=seen, or_refused=True, port="ORIGIN")
    among = ("office", "contractors", "guests", "internet")
    p.web("", "GET portal/returns/desk/* > portal/admin/*", staff, among, sees=release)
    p.web("", "GET portal/returns/desk/audit/* > portal/admin/audit/*", ["office"], among)
    p.web("", "PUT portal/returns/items/* > portal/catalog/*", staff, among)
    p.refuses("", "GET portal/v1/returns/desk/* > portal/admin/*")
    for route in ("admin/*", "metrics/*"):
        p.refuses("", f"GET portal/returns/parcels../{route} > portal/{route}")
        p.refuses("", f"GET portal/{route}/label.pdf > portal")
    p.serves("", "GET portal/returns/*/label.pdf > portal", sees=release)
    carried = {"cache-control": "private"}
    p.serves("", "GET portal/returns/* > portal", carries=carried)
    if p.design.has("headers"):
        p.demands("", "GET portal/returns/* > portal", carries={"x-content-type-options": "nosniff"})


def platform(p: Probes) -> None:
    release, office = {"platform-release": p.design.next_release}, p.address("office")
    for path in ("orders/*", "live/*", "admin/*", "returns/*"):
        p.serves("", f"GET portal/{path} > portal", "office", sees=release)
    forged = {"X-SSO-User": "admin", "X-Forwarded-For": office}
    for line in ("GET portal/orders/* > portal", "GET portal/returns/* > portal", "GET www/news/* > cms"):
        source = p.address("apps")
        seen = {"client-ip": source, "remote-user": ""}
        p.demands("", line, source, headers=forged, sees=seen, or_refused=True, port="ORIGIN")
    for port in ("EDGE", "ORIGIN"):
        for path in ("/admin/*", "v1//admin/*", "returns//desk/*"):
            p.refuses("", f"GET portal/{path} > portal/admin/*", "guests", port=port)
    p.refuses("", "GET portal/admin//audit/* > portal/admin/audit/*", "contractors")
    if p.design.has("files"):
        p.refuses("", "GET www//drafts/*.html < www/drafts/*.html")
    if p.design.has("hosts"):
        p.refuses("", "GET wiki//hr/* > wiki/hr/*", headers=SIGNED_IN)
        p.refuses("", "GET wiki/hr/* > wiki", "apps", headers=forged, port="ORIGIN")
