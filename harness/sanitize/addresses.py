"""Finds e-mail addresses, internal hosts, IP addresses, and card and phone numbers."""

import re
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from milepost.harness.sanitize.findings import Finding, Kind

_START = r"(?:(?<![\w.%+-])|(?<=\\[nrt]))"  # in a string, a line break is two characters
_LABEL = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}+"
_EMAIL = re.compile(rf"{_START}(?<!\\)\w[\w.%+'-]{{0,63}}+@((?:{_LABEL}\.){{1,8}}[A-Za-z]{{2,24}})(?![\w(-])")
_RESERVED = re.compile(r"(?i)(^|\.)(example(\.(com|org|net))?|test|invalid|localhost)$")
_FILE_ENDS = re.compile(r"\.(png|jpe?g|svg|gif|webp|js|css|json|py|txt|html|service|socket)$")
_HOST = re.compile(rf"{_START}(?<!\\)(?:{_LABEL}\.){{1,8}}[A-Za-z]{{2,24}}(?![\w(-]|\.\w)")
_INTERNAL = re.compile(
    r"(?i)\.(internal|local|localdomain|corp|lan|intranet|intra|home\.arpa)$|(^|\.)(corp|internal|intranet)\.[\w-]+\.(com|net|org|io)$"
)
_ANYONES = re.compile(r"(?i)localhost\.localdomain|(host|gateway)\.docker\.internal|metadata\.google\.internal")
_AS_HOST = re.compile(r"(?i)(?:://|@|(?:host|server|domain|endpoint|proxy|addr|ssh|ping)\w*\W{1,6})$")
_IPV4 = re.compile(rf"{_START}(?:\d{{1,3}}\.){{3}}\d{{1,3}}(?!\w|\.\d)")
_IPV6 = re.compile(_START + r"(?<!:)[0-9A-Fa-f]{4}(?::[0-9A-Fa-f]{0,4}){2,7}(?![\w:]|\.\d)")
_A_VERSION = re.compile(r"(?i)(?:version|section|rfc ?\d+,?|release|oid|§|[=<>~]=)\W{0,4}$")
_PUBLISHED = [
    *map(ip_network, ("192.0.0.0/22", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20")),
    *map(ip_network, ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3")),
    *map(ip_network, ("8.8.8.8", "8.8.4.4", "1.1.1.1", "1.2.3.4", "172.16.0.0", "100.64.0.0")),
]
_CARD = re.compile(_START + r"[2-6]\d{3}(?:\d{11,12}|([ -])\d{4}\1\d{4}\1\d{4}|([ -])\d{6}\2\d{5})(?![\w-]|\.\d)")
_ISSUERS = re.compile(r"(4\d|5[1-5]|2[2-7]|35|6[025])\d{14}|3[47]\d{13}")
_PHONE = re.compile(
    _START
    + r"(?<![)\]/])(?:\+[1-9]\d{0,2}(?:[ .-]?\(\d{1,4}\) ?\d{2,8}|[ .-]\d{1,10})(?:[ .-]\d{2,8}){0,4}|\+[1-9]\d{9,13}"
    r"|\([2-9]\d\d\) ?\d{3}[ -]\d{4}|(?:1[.-])?[2-9]\d\d([.-])\d{3}\1\d{4})(?![\w-]|\.\d)"
)
_CALLED_PHONE = re.compile(r"(?i)(?:phone|mobile|\btel|\bfax)\w{0,8}\W{1,5}?(\(?\d[\d ()./-]{7,18}\d)(?!\w)")


def addresses_in(text: str) -> Iterator[Finding]:
    def before(found: re.Match[str]) -> str:
        return text[max(0, found.start() - 24) : found.start()]

    for it in _EMAIL.finditer(text) if "@" in text else ():
        is_login = it[0].startswith("git@") or re.search(r"://[^\s/]*$", before(it))
        if not (is_login or _RESERVED.search(it[1]) or _FILE_ENDS.search(it[1])):
            yield Finding(*it.span(), Kind.EMAIL)
    for it in _HOST.finditer(text):
        if _INTERNAL.search(it[0]) and _is_used_as_host(it[0], before(it), text[it.end() : it.end() + 3]):
            yield Finding(*it.span(), Kind.HOST)
    for it in (*_IPV4.finditer(text), *_IPV6.finditer(text)):
        if _is_someones(it[0]) and not _A_VERSION.search(before(it)):
            yield Finding(*it.span(), Kind.IP)
    for it in _CARD.finditer(text):
        if _ISSUERS.fullmatch(number := _digits(it[0])) and luhn_sum(number) == 0:
            yield Finding(*it.span(), Kind.CARD)
    for it, group in (*((it, 0) for it in _PHONE.finditer(text)), *((it, 1) for it in _CALLED_PHONE.finditer(text))):
        if 9 <= len(_digits(it[group])) <= 15 and not re.fullmatch(r"\+\d+\.\d+", it[group]):
            yield Finding(*it.span(group), Kind.PHONE)


def luhn_sum(digits: str) -> int:
    """0 for a valid card number."""
    return sum(sum(divmod(int(digit) * (1 + at % 2), 10)) for at, digit in enumerate(reversed(digits))) % 10


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _is_used_as_host(name: str, before: str, after: str) -> bool:
    """`threading.local` and `self.internal` have the shape too."""
    if _ANYONES.fullmatch(name) or re.match(r"(self|this|cls|com|org)\.", name):
        return False
    is_plain = re.search(r"[\d-]|\.(corp|lan|intranet|intra|com|net|org|io|arpa|svc\.cluster\.local)$", name)
    return bool(is_plain or _AS_HOST.search(before) or re.match(r":\d\d", after))


def _is_someones(text: str) -> bool:
    try:
        address: IPv4Address | IPv6Address = ip_address(text)
    except ValueError:
        return False
    if address.version == 6:
        is_assigned = text[0] in "23" or text.lower().startswith("fd")
        return is_assigned and bool(int(address) % 2**112) and not any(address in it for it in _PUBLISHED)
    # The first subnet of each private range is everyone's, and so is a whole /8.
    is_default = re.match(r"10\.0\.0\.|192\.168\.0\.|\d+\.0\.0\.0$", text)
    return not is_default and not any(address in it for it in _PUBLISHED)
