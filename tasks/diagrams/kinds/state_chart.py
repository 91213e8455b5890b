"""State charts. A state's first arrow is part of a ring through all states: it may be blurred, but never moves."""

from itertools import combinations
from random import Random

from milepost.tasks.diagrams.canvas import ADVANCE, Canvas, Ink
from milepost.tasks.diagrams.channel import BOX_WIDTH, Channel, Net
from milepost.tasks.diagrams.checks.answers import UNKNOWN
from milepost.tasks.diagrams.paper import paper
from milepost.tasks.diagrams.sheets import Facts, FactsOf, Key, Sheet, Table, named

STATES = (
    "IDLE",
    "PRIME",
    "FILL",
    "DRAIN",
    "FLUSH",
    "PURGE",
    "BOOST",
    "COAST",
    "HOLD",
    "VENT",
    "RINSE",
    "SETTLE",
    "BYPASS",
    "DOSE",
    "WARM",
    "LOCKED",
    "MANUAL",
    "SAMPLE",
)
EVENTS = ("START", "STOP", "HIGH", "LOW", "TIMER", "RESET")
COUNTS, ARROWS, DETOURS = (4, 6, 12, 14), (2, 3, 3, 3), (0, 1, 2, 2)


def invent(number: int, size: int, earlier: dict[str, Facts], chance: Random) -> Facts:
    states = chance.sample(STATES, COUNTS[size])
    facts: Facts = {}
    for place, state in enumerate(states):
        following = states[(place + 1) % len(states)]
        targets = [following, *chance.sample([it for it in states if it not in (state, following)], ARROWS[size] - 1)]
        for arrow, event in enumerate(chance.sample(EVENTS, len(targets))):
            facts |= {("on", state, arrow): event, ("to", state, arrow): targets[arrow]}
    return facts


def _states(facts: Facts) -> list[str]:
    return sorted({state for state, _ in named(facts, "to")})


def _arrows(facts: Facts, state: str) -> list[tuple[str, str]]:
    return [(facts["on", it, arrow], target) for (it, arrow), target in named(facts, "to").items() if it == state]


def blots(facts: Facts, chance: Random) -> list[list[Key]]:
    return [[("on", it, 0)] for it in chance.sample(_states(facts), chance.randint(1, len(_states(facts)) // 4 + 1))]


def change(facts: Facts, revising: bool, chance: Random) -> Facts:
    state = chance.choice(_states(facts))
    taken = [state, *(target for _, target in _arrows(facts, state))]
    arrow = chance.randrange(1, len(taken) - 1)
    return {("to", state, arrow): chance.choice([it for it in _states(facts) if it not in taken])}


def recognisable(first: Facts, second: Facts) -> tuple[str, ...]:
    steady = {it: _arrows(first, it) for it in _states(first) if _arrows(first, it)[1:] == _arrows(second, it)[1:]}
    for one, other in combinations(steady, 2):
        arrows = steady[one] + steady[other]
        if len(set(arrows)) == len(arrows) and not any(target in (one, other) for _, target in arrows):
            return one, other
    return ()


def draw(sheet: Sheet, size: int, chance: Random) -> Canvas:
    states, targets = _states(sheet.facts), named(sheet.facts, "to")
    chance.shuffle(states)
    pins: dict[str, list[Key]] = {it: [(it,), *(key for key in targets if key[0] == it)] for it in states}
    for own in pins.values():
        chance.shuffle(own)
    nets = [Net((state,), tuple(key for key, it in targets.items() if it == state)) for state in states]
    left_pins, right_pins = ([pin for it in states[side::2] for pin in pins[it]] for side in (0, 1))
    channel = Channel((left_pins, right_pins), nets, DETOURS[size], sheet.shorthand, chance)
    canvas = paper(sheet, "STATE CHART", channel.width, channel.height)
    channel.draw(canvas)
    for state, own in pins.items():
        left, top, bottom = channel.box_left(own[0]), channel.pins[own[0]][1], channel.pins[own[-1]][1]
        on_left = left < channel.left
        canvas.frame((left, top - 12, left + BOX_WIDTH, bottom + 12))
        if state not in sheet.unlabelled:
            canvas.text((left + (14 if on_left else 132), (top + bottom) // 2), state, Ink.BLUE)
        channel.arrow_into(canvas, (state,))
        for pin in (it for it in own if it in targets):
            event, y = sheet.facts["on", *pin], channel.pins[pin][1]
            width = ADVANCE * (5 if event == UNKNOWN else len(event))
            x = left + (BOX_WIDTH - 4 - width if on_left else 8)
            if event == UNKNOWN:
                canvas.blur((x, y - 9, x + width, y + 9))
            else:
                canvas.text((x, y), event)
    canvas.text((20, channel.height + 10), "EVENTS: " + "  ".join(EVENTS))
    return canvas


def table(facts: Facts, facts_of: FactsOf) -> Table:
    moves = {state: dict(_arrows(facts, state)) for state in _states(facts)}
    return {
        state: {event: arrows.get(event, UNKNOWN if UNKNOWN in arrows else state) for event in EVENTS}
        for state, arrows in moves.items()
    }
