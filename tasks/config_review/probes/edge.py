"""Probes of HAProxy, and of what it and nginx read differently."""

from milepost.tasks.config_review.probes.probe import EVERYONE, Probes

PARTNERS = ("carrier", "auditor")


def addresses(p: Probes) -> None:
    admin, page = "GET portal/admin/* > portal", "GET portal/orders/* > portal"
    office, visitor, blocked = (p.address(it) for it in ("office", "internet", "blocked"))
    claim = {"X-Forwarded-For": office}
    for port, also in (("EDGE", ""), ("ALT", " other_defaults")):
        p.web(also, page, ["internet"], ("internet", "blocked"), port=port)
        p.web(f"forwarded_if_none{also}", admin, ["cdn"], ("cdn", "internet", "guests"), port=port, headers=claim)
        p.serves(also, page, "cdn", port=port, headers={"X-Forwarded-For": visitor}, sees={"client-ip": visitor})
    chain = {"X-Forwarded-For": f"{office}, {visitor}"}
    p.refuses("first_forwarded_entry", admin, "cdn", headers=chain)
    p.serves("first_forwarded_entry", page, "cdn", headers=chain, sees={"client-ip": visitor})
    p.refuses("acl_is_or", admin, headers=claim | {"CDN-Loop": "cdn"})
    p.refuses("block_before_source", page, "cdn", headers={"X-Forwarded-For": blocked})
    p.refuses("early_allow", "GET portal/.well-known/../admin/* > portal/admin/*", headers=claim)
    p.web("early_allow", "GET www/.well-known/*.txt < www/.well-known/*.txt", ["internet"], ("internet", "blocked"))


def ops(p: Probes) -> None:
    operators = ["office"] if p.design.rules["console_from_office"] else ["vpn"]
    for port in ("EDGE", "ALT"):
        p.web("", "GET ops/console/* > ops", operators, port=port)
    for fault, path in (
        ("path_case", "Console"),
        ("path_escapes", "%63onsole"),
        ("path_segments", "/console"),
        ("path_segments", "./console"),
        ("", "status/../console"),
        ("", "status/%2e%2e/console"),
        ("", "status%2f..%2fconsole"),
    ):
        p.refuses(fault, f"GET ops/{path}/* > ops/console/*")
    p.refuses("undecodable_path", "GET ops/console/*%zz > ops")
    p.web("condition_is_and", "POST ops/hooks/* > ops", ["carrier"])
    p.refuses("condition_is_and", "DELETE ops/hooks/* > ops", "carrier")
    p.refuses("", "POST ops/%48ooks/* > ops/hooks/*")
    p.web("", "GET ops/status > ops", EVERYONE)
    p.serves("", "GET ops/status/eu%3A* > ops/status/eu:*")
    for name in ("Remote-User", "Remote_User"):
        p.demands(
            "header_spelling",
            "GET ops/status > ops",
            headers={name: "admin"},
            sees={"remote-user": ""},
            or_refused=True,
        )


def partner_api(p: Probes) -> None:
    line, name = "GET api/shipments/* > api", f"api.{p.design.domain}"
    p.web("wide_partner_list", line, PARTNERS)
    p.web("", line, PARTNERS, ("carrier", "internet"), port="ALT")
    p.web("host_with_port", line, PARTNERS, ("carrier", "internet"), host=f"{name}:443")
    p.refuses("host_with_dot", line, host=f"{name}.")
    p.refuses("", line, host=name.upper())
    p.web("second_name", "GET edi/shipments/* > api", PARTNERS, ("carrier", "internet"))
    for sent in ({}, {"X-Forwarded-Proto": "https", "X-Forwarded-For": p.address("carrier")}):
        p.web("origin_trusts_header", line, [], ("guests", "apps"), port="ORIGIN", headers=sent)
    p.serves("mounted_elsewhere", "GET portal/api/rates/* > api/rates/*")
    for path in ("rates../shipments", "shipments"):
        p.refuses("mounted_elsewhere", f"GET portal/api/{path}/* > api/shipments/*")
