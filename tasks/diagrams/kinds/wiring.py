"""Wiring drawings: which sender feeds each receiver, through what polarity and gain."""

from random import Random
from typing import Any

from milepost.tasks.diagrams.canvas import Canvas
from milepost.tasks.diagrams.channel import BOX_WIDTH, Channel, Net
from milepost.tasks.diagrams.checks.answers import UNKNOWN
from milepost.tasks.diagrams.kinds import dashboard
from milepost.tasks.diagrams.paper import paper
from milepost.tasks.diagrams.sheets import Facts, FactsOf, Key, Reference, Sheet, Table, doubt_among, named

SENDERS, RECEIVERS, DETOURS = (4, 8, 16, 17), (6, 13, 28, 30), (0, 1, 2, 2)
GAINS = range(2, 10)


def invent(number: int, size: int, earlier: dict[str, Facts], chance: Random) -> Facts:
    def tags(letters: tuple[str, ...], count: int) -> list[str]:
        return [f"{chance.choice(letters)}-{number}{it}" for it in chance.sample(range(10, 100), count)]

    senders: list[str | Reference] = [*tags(("PT", "FT", "LT", "TT"), SENDERS[size])]
    receivers = tags(("FV", "PV", "HV", "XV"), RECEIVERS[size])
    gains: list[int | Reference] = [chance.choice(GAINS) for _ in receivers]
    if (before := f"W{number - 1}") in earlier:
        senders[:6] = [Reference(before, it) for it in chance.sample(list(named(earlier[before], "gain")), 6)]
        gains[-2:] = [Reference("D1", it) for it in chance.sample(list(named(earlier["D1"], "trip")), 2)]
    feeds = senders + chance.choices(senders, k=len(receivers) - len(senders))
    usual, others = chance.choice((1, -1)), chance.sample(senders, chance.randint(1, len(senders) // 3))
    if before in earlier:  # so that the two legends give dashes opposite meanings
        usual = _rarer_sign(earlier[before])
    facts: Facts = {("sign", it): -usual if it in others else usual for it in senders}
    for receiver, sender, gain in zip(receivers, feeds, gains, strict=True):
        facts |= {("from", receiver): sender, ("gain", receiver): gain}
    return facts


def _rarer_sign(facts: Facts) -> int:
    return -1 if sum(named(facts, "sign").values()) > 0 else 1


def blots(facts: Facts, chance: Random) -> list[list[Key]]:
    return [[("gain", it)] for it in chance.sample(list(named(facts, "gain")), chance.randint(2, 4))]


def change(facts: Facts, revising: bool, chance: Random) -> Facts:
    feeds = named(facts, "from")
    one = chance.choice(list(feeds))
    if chance.randrange(4) == 0 and facts["gain", one] in GAINS:
        return {("gain", one): chance.choice([it for it in GAINS if it != facts["gain", one]])}
    other = chance.choice([it for it in feeds if feeds[it] != feeds[one]])
    return {("from", one): feeds[other], ("from", other): feeds[one]}


def recognisable(first: Facts, second: Facts) -> tuple[str, ...]:
    senders = named(first, "sign")
    return tuple(str(it) for it in senders if _fed_by(first, it) == _fed_by(second, it))[-2:]


def _fed_by(facts: Facts, sender: object) -> tuple[Key, ...]:
    return tuple(("receiver", name) for name, it in named(facts, "from").items() if it == sender)


def draw(sheet: Sheet, size: int, chance: Random) -> Canvas:
    signs, gains = named(sheet.facts, "sign"), named(sheet.facts, "gain")
    dashed_sign = _rarer_sign(sheet.facts)  # since a page of dashes is hard to read
    nets = [Net(("sender", it), _fed_by(sheet.facts, it), sign == dashed_sign) for it, sign in signs.items()]
    senders = chance.sample([it.hub for it in nets], len(nets))
    receivers = chance.sample([("receiver", it) for it in gains], len(gains))
    channel = Channel((senders, receivers), nets, DETOURS[size], sheet.shorthand, chance)
    canvas = paper(sheet, "SIGNAL WIRING", channel.width, channel.height)
    channel.draw(canvas)
    for pin, (_, y) in channel.pins.items():
        left, (role, name) = channel.box_left(pin), pin
        canvas.frame((left, y - 12, left + BOX_WIDTH, y + 12))
        if str(name) not in sheet.unlabelled:
            canvas.text((left + 10, y), str(name))
        if role == "receiver":
            channel.arrow_into(canvas, pin)
            canvas.text((left + 98, y), "×" if gains[name] == UNKNOWN else f"×{gains[name]}")
            if gains[name] == UNKNOWN:
                canvas.blur((left + 109, y - 9, left + 157, y + 9))
    y = channel.height + 10
    for x, line, sign in ((20, canvas.rule, -dashed_sign), (240, canvas.dashes, dashed_sign)):
        line((x, y), (x + 54, y))
        canvas.text((x + 66, y), "DIRECT" if sign == 1 else "INVERTED")
    return canvas


def table(facts: Facts, facts_of: FactsOf) -> Table:
    return {receiver: _feed(facts, receiver, facts_of) for receiver in sorted(named(facts, "from"))}


def _feed(facts: Facts, receiver: str, facts_of: FactsOf) -> Any:
    """The instrument at the far end and the factor on its reading, or a doubt."""
    sender, gain = facts["from", receiver], facts["gain", receiver]
    if isinstance(gain, Reference):
        gain = dashboard.trip_level(facts_of(gain.drawing), gain.name, facts_of)
    if doubt_among([sender]):
        return doubt_among([sender, gain])
    source = _feed(facts_of(sender.drawing), sender.name, facts_of) if isinstance(sender, Reference) else [sender, 1]
    return doubt_among([source, gain]) or [source[0], source[1] * facts["sign", sender] * gain]
