"""Makes a stand-in of the same form for each value, and the same one each time."""

import random
import re
import string
from collections.abc import Callable, Iterable

from milepost.harness.sanitize.addresses import luhn_sum
from milepost.harness.sanitize.findings import Kind
from milepost.harness.sanitize.words import WORD

# What tells a program which kind of key it has.
_KEY_PREFIX = re.compile(
    r"sk-(?:ant-[a-z]+\d\d-|proj-|or-v1-)?|[sr]k_(?:live|test)_|github_pat_|(?:gh[pousr]|hf|gsk|npm)_|glpat-|xox[a-z]-|"
    r"A[KS]IA|AIza|pypi-AgE|SG\.|sq0csp-|eyJ[\w-]+\.(?=eyJ)|"
)
_HOST_END = re.compile(r"(?i)(\.svc\.cluster\.local|\.home\.arpa|\.[a-z]+)$")
_PLAIN_LABELS = {"www", "api", "corp", "internal", "intranet", "users", "noreply"}


class StandIns:
    """Draws are random, so a stand-in says nothing of its original, however few the possibilities."""

    def __init__(self, rng: random.Random, known_words: Iterable[str] = ()) -> None:
        """`known_words` are those of the names and terms. A stand-in for one is the same within any other word."""
        self._rng = rng
        self._known = re.compile("|".join(map(re.escape, sorted(known_words, key=len, reverse=True))) or "(?!)", re.I)
        self._parts: dict[tuple[str, str], str] = {}
        self._used: set[tuple[str, str]] = set()
        self.made: dict[Kind, dict[str, str]] = {kind: {} for kind in Kind}

    def of(self, kind: Kind, value: str) -> str:
        if value not in self.made[kind]:
            makers = {
                Kind.SECRET: self._secret,
                Kind.EMAIL: self._email,
                Kind.HOST: self._host,
                Kind.IP: self._ip,
                Kind.CARD: self._card,
                Kind.PHONE: self._phone,
            }
            self.made[kind][value] = makers.get(kind, self._phrase)(value)
        return self.made[kind][value]

    def _once(self, space: str, original: str, draw: Callable[[], str]) -> str:
        """Two originals share a stand-in only where their space has none left."""
        if (space, original) not in self._parts:
            draws = (draw() for _ in range(1000))
            new = next((it for it in draws if it != original and (space, it) not in self._used), None) or draw()
            self._parts[space, original] = new
            self._used.add((space, new))
        return self._parts[space, original]

    def _word(self, word: str) -> str:
        """It can be pronounced, and has the original's capitals and digits' places."""

        def draw() -> str:
            letters = (("bdfgklmnprstvz", "aeiou")[at % 2] for at in range(len(word)))
            return "".join(
                self._rng.choice(string.digits if old.isdigit() else it) for old, it in zip(word, letters, strict=True)
            )

        new = self._once("word", word.lower(), draw)
        return "".join(char.upper() if old.isupper() else char for old, char in zip(word, new, strict=False))

    def _phrase(self, text: str) -> str:
        return self._known.sub(lambda it: self._word(it[0]), text)

    def _all_words(self, text: str) -> str:
        def replace(word: str) -> str:
            pieces = re.split(f"({self._known.pattern})", word, flags=re.I)
            return word if word.lower() in _PLAIN_LABELS else "".join(map(self._word, filter(None, pieces)))

        return WORD.sub(lambda it: replace(it[0]), text)

    def _secret(self, value: str) -> str:
        kept = found.end() if (found := _KEY_PREFIX.match(value)) else 0
        is_hex = re.fullmatch(r"[0-9a-f-]+", value[kept:])
        classes = (string.digits, "abcdef" if is_hex else string.ascii_lowercase, string.ascii_uppercase)

        def like(found: re.Match[str]) -> str:
            """An escape stays, since the text around it depends on it."""
            return found[0] if found[1] else self._rng.choice(next((it for it in classes if found[0] in it), "x"))

        return value[:kept] + re.sub(r"(\\.|%[0-9A-F]{2}|^eyJ)|[^\W_]", like, value[kept:])

    def _email(self, value: str) -> str:
        user, _, domain = value.rpartition("@")
        return f"{self._all_words(user)}@{self._host(domain)}"

    def _host(self, value: str) -> str:
        """A public ending would make it someone's."""
        name, end, _ = _HOST_END.split(value) if _HOST_END.search(value) else (value, "", "")
        is_internal = re.search(r"(?i)(internal|local|localdomain|corp|lan|intranet|intra|arpa)$", end)
        return self._all_words(name) + (end if is_internal else ".example")

    def _ip(self, value: str) -> str:
        """Neighbours stay neighbours. A private address stays in its range, and any other moves to a reserved one."""
        if ":" in value:
            first, *groups = value.lower().split(":")
            for at, group in enumerate(groups[:3]):
                if group.strip("0"):
                    space = ":".join([first, *groups[:at]])
                    groups[at] = self._once(space, group, lambda: f"{self._rng.randrange(256, 4096):x}")
            return ":".join([first if first.startswith("fd") else "3fff", *groups])
        first, second, third, last = value.split(".")
        if re.match(r"192\.168\.|172\.(1[6-9]|2\d|3[01])\.", value):
            start = f"{first}.{second}"
        elif first == "10":
            start = f"10.{self._octet('10', second)}"
        else:
            start = self._once(
                "public", f"{first}.{second}", lambda: f"{self._rng.randint(240, 254)}.{self._rng.randint(1, 254)}"
            )
        return f"{start}.{self._octet(start, third)}.{last}"

    def _octet(self, space: str, octet: str) -> str:
        """0 and 255 mark where a network begins and ends."""
        return octet if octet in ("0", "255") else self._once(space, octet, lambda: str(self._rng.randint(1, 254)))

    def _card(self, value: str) -> str:
        digits = re.sub(r"\D", "", value)

        def draw() -> str:
            start = digits[:2] + "".join(self._rng.choices(string.digits, k=len(digits) - 3))
            return start + str(-luhn_sum(start + "0") % 10)

        return _with_digits(value, self._once("card", digits, draw))

    def _phone(self, value: str) -> str:
        """The last seven digits are replaced, so that it is the same number with a country's code or without."""
        digits = re.sub(r"\D", "", value)
        new = self._once("phone", digits[-7:], lambda: f"555{self._rng.randrange(10_000):04}")
        return _with_digits(value, digits[:-7] + new)


def _with_digits(form: str, digits: str) -> str:
    rest = iter(digits)
    return re.sub(r"\d", lambda _: next(rest), form)
