"""Made-up private values in the places where projects have them. Run it for the figures in docs/sanitizing.md."""

import random
import string
import sysconfig
from collections import Counter
from pathlib import Path

from milepost.harness.sanitize.addresses import luhn_sum
from milepost.harness.sanitize.findings import Kind
from milepost.harness.sanitize.scanner import Scanner, Wishes

TERMS = ("Bluefin", "Project Osprey", "ZQX")
LETTERS = string.ascii_letters + string.digits
ANYWHERE = ("{}", 'x = "{}"', "# see {}.", "- {}, or ask", '{{"v": "a\\n{}"}}', "call({!r})", "A={} ./run", "| {} |")
CLEAN = ("click", "jinja2", "aiohttp", "jsonschema", "_pytest", "markdown_it", "msgspec", "tqdm")


def planted(count, seed=0):
    """Each one's kind, the text that must go, and a line that holds it."""
    rng = random.Random(seed)

    def some(size, of=LETTERS):
        return "".join(rng.choices(of, k=size))

    def digits(size):
        return some(size, string.digits)

    def word():
        return "".join(rng.choice("bcdfghklmnprstv") + rng.choice("aeiou") for _ in range(rng.randint(2, 4)))

    def card():
        start = rng.choice(
            ["4" + digits(14), "5" + some(1, "12345") + digits(13), "37" + digits(12), "6011" + digits(11)]
        )
        number, gap = start + str(-luhn_sum(start + "0") % 10), rng.choice(["", " ", "-"])
        return gap.join(
            [number[:4], number[4:10], number[10:]]
            if len(number) == 15
            else [number[at : at + 4] for at in range(0, 16, 4)]
        )

    def draws():
        person, area = f"{word().title()} {word().title()}", rng.randint(201, 989)
        password = rng.choice([some(rng.randint(10, 24)), word() + digits(4), f"{word().title()}!{digits(2)}{word()}"])
        keys = [
            *(
                f"sk-ant-api03-{some(90)}",
                f"sk-proj-{some(100)}",
                f"hf_{some(34)}",
                f"gsk_{some(52)}",
                f"AIza{some(35)}",
            ),
            *(f"AKIA{some(16, string.ascii_uppercase + '234567')}", f"ghp_{some(36)}", f"glpat-{some(20)}"),
            *(f"xoxb-{digits(12)}-{some(24)}", f"sk_live_{some(24)}", f"SG.{some(22)}.{some(43)}"),
            *(
                f"eyJ{some(30)}.eyJ{some(60)}.{some(43)}",
                f"SK{some(32, '0123456789abcdef')}",
                f"{digits(9)}:{some(35)}",
            ),
        ]
        assigned = (
            'password = "{}"',
            "DB_PASSWORD={}",
            "  api_key: {}",
            "'secret': '{}',",
            "postgres://app:{}@localhost/db",
        )
        phones = [
            *(
                f"+1 {area} {digits(3)} {digits(4)}",
                f"({area}) {digits(3)}-{digits(4)}",
                f"{area}-{digits(3)}-{digits(4)}",
            ),
            *(f"+44 20 {digits(4)} {digits(4)}", f"+49{digits(10)}", f"+33 6 {' '.join(digits(2) for _ in range(4))}"),
        ]
        octets = ".".join(str(rng.randint(1, 254)) for _ in range(2))
        starts = (
            f"10.{rng.randint(1, 254)}",
            "192.168",
            f"172.{rng.randint(16, 31)}",
            f"{rng.randint(11, 99)}.{rng.randint(1, 254)}",
        )
        hosts = (
            f"{word()}-{digits(1)}.internal",
            f"{word()}.{word()}.corp",
            f"{word()}.corp.{word()}.com",
            f"{word()}.prod.svc.cluster.local",
        )
        credits = ('__author__ = "{}"', "# Copyright (c) 2021 {}", "Signed-off-by: {} <a@example.com>", "Author: {}")
        spellings = ["Bluefin", "BLUEFIN", "bluefin", "ProjectOsprey", "project_osprey", "Project Osprey", "ZQX", "zqx"]
        return [
            (Kind.SECRET, rng.choice(keys), ANYWHERE),
            (Kind.SECRET, password, assigned),
            (
                Kind.EMAIL,
                f"{word()}{rng.choice(['', '.', '_', '+'])}{word()}@{word()}.{rng.choice(['com', 'io', 'co.uk'])}",
                (*ANYWHERE, "<{}>", "mailto:{}"),
            ),
            (Kind.PHONE, rng.choice(phones), ANYWHERE),
            (Kind.CARD, card(), ANYWHERE),
            (Kind.IP, f"{rng.choice(starts)}.{octets}", (*ANYWHERE, "http://{}:8080/", "{}/32")),
            (
                Kind.IP,
                f"2a{some(2, '0123')}:{some(4, 'abc123')}:{some(3, 'abc123')}::{some(2, 'abc123')}",
                (*ANYWHERE, "[{}]:443"),
            ),
            (Kind.HOST, rng.choice(hosts), (*ANYWHERE, "https://{}/v1", "ssh deploy@{}")),
            (Kind.HOST, f"{word()}.{rng.choice(['local', 'internal'])}", ("https://{}/v1", "host: {}", '"{}:5432"')),
            (Kind.NAME, person, credits),
            (Kind.TERM, rng.choice(spellings), (*ANYWHERE, "from {}_client import x", "src/{}/main.py")),
        ]

    return [(kind, value, rng.choice(places).format(value)) for _ in range(count) for kind, value, places in draws()]


def recall(cases):
    """For each kind, the cases in which all of the value was found, and all its cases. Each line stands alone."""
    found, total = Counter(), Counter()
    for kind, value, line in cases:
        scanner, start = Scanner(Wishes(terms=TERMS)), line.index(value)
        spans = scanner.find(line, scanner.learn(line))
        found[kind] += any(it.start <= start and start + len(value) <= it.end for it in spans)
        total[kind] += 1
    return {kind: (found[kind], total[kind]) for kind in Kind}


def hits_in(package):
    texts = [it.read_text() for it in sorted(Path(sysconfig.get_path("purelib"), package).rglob("*.py"))]
    scanner = Scanner(Wishes())
    own = list(map(scanner.learn, texts))
    hits = [
        (it.kind.value, text[it.start : it.end])
        for text, each in zip(texts, own, strict=True)
        for it in scanner.find(text, each)
    ]
    return sum(text.count("\n") for text in texts), hits


if __name__ == "__main__":
    for kind, (found, total) in recall(planted(1000, seed=1)).items():
        print(f"{kind}: {found} of {total}")
    for package in CLEAN:
        print(package, *hits_in(package))
