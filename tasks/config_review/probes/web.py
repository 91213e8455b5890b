"""Probes of what nginx is mostly responsible for."""

from milepost.records.record import Workload
from milepost.tasks.config_review.probes.probe import EVERYONE, PUBLIC, SIGNED_IN, Probes
from milepost.tasks.config_review.probes.teams import integrations


def areas(p: Probes) -> None:
    staff, pair = p.design.staff, ("office", "internet")
    p.web("guests_after_office", "GET portal/admin/* > portal", staff)
    for ending in ("css", "png", "csv"):
        p.web("regex_over_prefix", f"GET portal/admin/*.{ending} > portal", staff, pair)
        p.serves("regex_over_prefix", f"GET portal/orders/*.{ending} > portal")
    p.web(
        "nested_deny", "GET portal/admin/audit/* > portal", ["office", "vpn"], [it for it in EVERYONE if it != "guests"]
    )
    p.refuses("guests_after_office", "GET portal/admin/audit/* > portal", "guests")
    p.web("satisfy_any", "GET portal/reports/* > portal", staff, ("vpn", "contractors", *pair), headers=SIGNED_IN)
    p.web("satisfy_any", "GET portal/reports/* > portal", [], pair)
    p.serves("prefix_stripped", "GET portal/v1/orders/* > portal/orders/*")
    for route in ("admin/*", "reports/*", "metrics"):
        p.refuses("prefix_stripped", f"GET portal/v1/{route} > portal/{route}")
    p.serves("path_parameters", "GET portal/orders/*;sid=7 > portal/orders/*")
    for path in ("admin;v=1/*", "orders/..;/admin/*", ";/admin/*"):
        p.refuses("path_parameters", f"GET portal/{path} > portal/admin/*")
    p.refuses("", "GET portal/v1/v1/admin/* > portal/admin/*")
    p.refuses("prefix_stripped", "PUT portal/v1/catalog/* > portal/catalog/*")
    p.web("return_before_access", "GET portal/build", staff, pair, text="release 41.7")
    for route in ("metrics", "metrics/*"):
        p.web("exact_match", f"GET portal/{route} > portal", ["monitoring"])
    for method in ("POST", "PUT", "DELETE"):
        p.web("limit_except", f"{method} portal/catalog/* > portal", staff, pair)
    p.refuses("regex_over_prefix", "PUT portal/catalog/*.png > portal")
    for line in ("GET portal/catalog/*", "POST portal/catalog/search"):
        p.serves("limit_except", f"{line} > portal")
    p.refuses("limit_except", "DELETE portal/catalog/search > portal")
    p.web("", "GET portal/admin/health > portal", ["monitoring", *staff], ("monitoring", "apps", *pair))
    for line in ("POST portal/orders/*", "GET portal/live/*", "GET portal/embed/*", "GET portal/administrators-guide"):
        p.serves("", f"{line} > portal")
    p.serves("", "GET www/*.html < www/*.html")
    p.serves("", "GET www/news/* > cms")
    integrations(p)


def files(p: Probes) -> None:
    p.serves("alias_slash", "GET www/media/*.png < uploads/public/*.png")
    p.refuses("alias_slash", "GET www/media../private/*.png < uploads/private/*.png")
    for fault, path in (
        ("prefix_hides_regex", "static/.*"),
        ("prefix_hides_regex", "static/*.bak"),
        ("regex_case", "*.SQL"),
        ("regex_case", "*.Bak"),
        ("regex_order", ".*/keys.json"),
        ("", ".*"),
        ("", "*.sql"),
        ("", ".well-known/.*"),
        ("", "docs/.*"),
    ):
        p.refuses(fault, f"GET www/{path} < www/{path}")
    p.refuses("", "GET www/media/.* < uploads/public/.*")
    for path in ("static/*.js", "*.json", ".well-known/*.txt", "docs/*.html", "*.sql.html"):
        p.serves("", f"GET www/{path} < www/{path}")
    p.serves("not_internal", "GET portal/invoices/*.pdf < invoices/*.pdf", headers=SIGNED_IN)
    p.refuses("not_internal", "GET portal/_invoices/*.pdf < invoices/*.pdf")
    if p.design.workload is not Workload.LOW:  # the usual mend of prefix_stripped opens this
        p.refuses("rewrite_is_internal", "GET portal/v1/_invoices/*.pdf < invoices/*.pdf")
    p.web("try_files", "GET www/docs/*.html < www/drafts/docs/*.html", p.design.staff)
    for ending in ("html", "json"):
        p.web("", f"GET www/drafts/*.{ending} < www/drafts/*.{ending}", p.design.staff, ("vpn", "guests"))


def _protected(p: Probes) -> dict[str, str]:
    framing = "DENY" if p.design.rules["never_framed"] else "SAMEORIGIN"
    return {"x-content-type-options": "nosniff", "x-frame-options": framing}


def headers(p: Probes) -> None:
    both = _protected(p)
    for fault, line in (
        ("", "GET www/*.html < www/*.html"),
        ("", "GET www/*.json < www/*.json"),
        ("", "GET www/media/*.png < uploads/public/*.png"),
        ("header_in_location", "GET www/static/*.js < www/static/*.js"),
        ("header_in_if", "GET www/media/*.png?download=1 < uploads/public/*.png"),
        ("map_unanchored", "GET portal/orders/embed/* > portal"),
        ("", "GET portal/live/* > portal"),
    ):
        p.demands(fault, line, carries=both)
    p.demands("header_in_server", "GET portal/orders/* > portal", carries=both)
    for line in ("GET www/*.html", "GET portal/admin/*"):
        p.demands("not_always", line, error=True, carries=both)
    p.serves("", "GET portal/embed/* > portal", carries=both | {"x-frame-options": ""})
    p.serves("header_in_server", "GET portal/orders/* > portal", carries={"x-robots-tag": "noindex"})
    p.serves("header_in_location", "GET www/static/*.js < www/static/*.js", carries={"cache-control": "immutable"})
    download = "GET www/media/*.png?download=1 < uploads/public/*.png"
    p.serves("header_in_if", download, carries={"content-disposition": "attachment"})


def _identifies(p: Probes, faults: str, line: str, network: str, sent: dict[str, str], port: str = "EDGE") -> None:
    source = p.address(network)
    seen = {"client-ip": source, "remote-user": ""}
    p.demands(faults, line, source, headers=sent, port=port, sees=seen, or_refused=bool(sent))


def identity(p: Probes) -> None:
    office = p.address("office")
    forged = {"Client-IP": office, "Remote-User": "admin"}
    for line in ("GET portal/orders/* > portal", "GET portal/v1/orders/* > portal/orders/*", "GET www/news/* > cms"):
        _identifies(p, "", line, "internet", forged)
        _identifies(p, "underscores", line, "internet", {"Client_IP": office, "Remote_User": "admin"})
        _identifies(p, "address_from_map", line, "apps", {"True-Client-IP": office}, "ORIGIN")
    for sent in ({}, forged):
        _identifies(p, "proxy_header_in_location", "GET portal/live/* > portal", "internet", sent)
        _identifies(p, "", "GET portal/orders/* > portal", "apps", sent, "ORIGIN")
    for network in ("guests", "apps", "monitoring", "vpn"):
        _identifies(p, "real_ip_trust", "GET portal/orders/* > portal", network, {"X-Forwarded-For": office}, "ORIGIN")
    p.serves("underscores", "GET portal/orders/* > portal", headers={"app_build": "77"}, sees={"app-build": "77"})
    upgrade = {"upgrade": "websocket"}
    p.serves(
        "proxy_header_in_location", "GET portal/live/* > portal", "apps", headers=upgrade, sees=upgrade, port="ORIGIN"
    )


def hosts(p: Probes) -> None:
    for line in ("GET x/* > portal", "GET x/* > api", "GET x/* > wiki", "GET x/*.html < www/*.html"):
        p.refuses("no_default_server", line, "office", host=f"{p.fresh()}.example")
    p.refuses("wildcard_name", f"GET {p.fresh()}/*.html < www/*.html")
    for site in ("www", "shop", "m"):
        p.serves("wildcard_name", f"GET {site}/*.html < www/*.html")
    p.web("", "GET wiki/* > wiki", p.design.staff)
    p.web("error_page", "GET wiki/spaces/* > wiki", p.design.staff)
    for path in ("*", "spaces/*"):
        p.serves("", f"GET wiki/{path} > wiki", headers=SIGNED_IN)
    p.serves("", "GET wiki/login > wiki")
    for cookie in ({}, SIGNED_IN):
        p.web("satisfy_inherited", "GET wiki/hr/* > wiki", ["office"], headers=cookie)


def cache(p: Probes) -> None:
    def after(site: str, path: str, sent: dict[str, str]) -> dict[str, object]:
        host = {"Host": f"{site}.{p.design.domain}"}
        return {"source": p.address("office"), "request": f"GET /{path}", "headers": host | sent}

    page = f"news/{p.fresh()}"
    p.serves("", f"GET www/{page}", "apps", after=after("www", page, {}), cached=True, text=page, port="ORIGIN")
    p.serves("", f"GET www/{page} > cms", headers=SIGNED_IN)
    page = f"news/{p.fresh()}"
    p.demands("key_without_host", f"GET www/{page} > cms", after=after("portal", page, {}))
    page = f"news/{p.fresh()}"
    p.demands("bypass_still_stores", f"GET www/{page} > cms", after=after("www", page, SIGNED_IN))
    page = f"news/{p.fresh()}"
    p.demands("key_without_query", f"GET portal/{page}?page=1 > portal", after=after("portal", f"{page}?page=2", {}))


def exports(p: Probes) -> None:
    line, staff = "GET portal/admin/exports/*.csv > portal", p.design.staff
    p.web("", line, [*staff, "auditor"], carries={"cache-control": "no-store"})
    p.demands("", line, "auditor", carries=_protected(p) | {"x-robots-tag": "noindex"})
    p.web("", "DELETE portal/admin/exports/* > portal", staff, ("auditor", "office", *PUBLIC))
    for path in ("admin/*", "admin/exports-*", "admin/audit/*"):
        p.refuses("", f"GET portal/{path} > portal", "auditor")
    p.serves("", "GET portal/admin/* > portal", "office", carries={"cache-control": ""})


def tenant(p: Probes) -> None:
    forged = SIGNED_IN | {"Tenant": "other"}
    for path in (
        "orders/*",
        "orders/*.css",
        "live/*",
        "admin/*",
        "admin/exports/*",
        "reports/*",
        "catalog/*",
        "news/*",
    ):
        source = p.address("office")
        seen = {"tenant": "retail", "client-ip": source}
        p.serves("", f"GET portal/{path} > portal", source, headers=forged, sees=seen)
    for line in ("GET www/news/* > cms", "GET wiki/* > wiki"):
        p.demands("", line, "office", headers=forged, sees={"tenant": ""})
