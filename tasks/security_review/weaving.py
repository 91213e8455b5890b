"""Grows the lending areas one at a time, each with a few deep breaches among many chains that come to nothing."""

import tomllib
from dataclasses import dataclass
from random import Random

from milepost.tasks.security_review.library import DATA
from milepost.tasks.security_review.network import FOREIGN, STAGES, TERMS, Fill, Kind, Network, Reader, Step

WORDS = tomllib.loads((DATA / "lending/words.toml").read_text(encoding="utf-8"))
ORDERED = ("until", "notes")  # terms of which there can be more or less
ATTEMPTS = 40
MOST_BREACHES = 3  # of one term in an area
CHANGES = 80  # tried for each term of an area


@dataclass(frozen=True)
class Scale:
    areas: int
    kinds: int  # this and the next two are for one area
    steps: int
    readers: int
    modules: int  # the fewest that a breach spans


@dataclass(frozen=True)
class Lending:
    """The audit of one lending area."""

    name: str
    network: Network  # with every earlier area
    planted: tuple[tuple[Reader, str], ...]
    known: tuple[tuple[Reader, str], ...]  # open before it came

    @property
    def id(self) -> str:
        return f"audit-{self.name}"


def weave(random: Random, scale: Scale) -> list[Lending]:
    nouns = random.sample(WORDS["kinds"], scale.areas * scale.kinds)
    audits: list[Lending] = []
    before = Network([], [])
    for index, name in enumerate(random.sample(WORDS["areas"], scale.areas)):
        kinds = [_kind(random, it) for it in nouns[index :: scale.areas]]
        known = before.breaches()
        for _ in range(ATTEMPTS):
            network = _extend(random, before, name, kinds, scale)
            # `ground` goes first, as the other terms depend on it.
            if all(_tune(random, network, name, term, known, scale.modules) for term in reversed(TERMS)):
                planted = [it for it in network.breaches() if it not in known]
                if len(planted) > 1 and (index != 1 or any(it.area != name for it, _ in planted)):
                    break
        else:  # the earlier areas leave no room
            return weave(random, scale)
        audits.append(Lending(name, network, tuple(planted), tuple(known)))
        before = network
    return audits


def _kind(random: Random, name: str) -> Kind:
    pairs = {term: random.sample(WORDS["fields"][term], 2) for term in TERMS}
    return Kind(name, {term: (first, second) for term, (first, second) in pairs.items()})


def _extend(random: Random, before: Network, area: str, kinds: list[Kind], scale: Scale) -> Network:
    """A spine through the new kinds, then steps across it, from earlier areas and back into them."""
    steps, verbs = list(before.steps), random.sample(WORDS["steps"], scale.steps)
    earlier = list(dict.fromkeys(kind for kind, _ in before.places))
    ends = list(zip([random.choice(earlier), *kinds], kinds, strict=False))
    if before.steps:
        ends += [
            (random.choice(kinds[-3:]), it) for it in (random.choice(earlier[1:]), random.choice(before.readers).source)
        ]
        ends.append((random.choice(earlier), random.choice(kinds[:3])))
    while len(ends) < scale.steps:
        index = random.randrange(len(kinds))
        ends.append((kinds[index], random.choice([it for it in kinds[: index + 2] if it is not kinds[index]])))
    places = list(before.places)
    for source, target in ends:
        taken = [it.verb for it in steps if it.source is source or it.area == area]
        verb = next(it for it in (*verbs, *WORDS["steps"]) if it not in taken)
        stages = {it: random.choice(STAGES) for it in _stages(random, places, source)}
        fills = dict.fromkeys(TERMS, (Fill("copied", 0), Fill("copied", 1)))
        late = tuple((term, random.randrange(2)) for term in TERMS if random.random() < 0.2)
        steps.append(Step(area, verb, source, target, stages, fills, late))
        places += [(target, it) for it in stages.values() if (target, it) not in places]
    readers = list(before.readers)
    for verb in random.sample(WORDS["readers"], scale.readers):
        source = random.choice(kinds[len(kinds) // 2 :])
        readers.append(Reader(area, verb, source, _stages(random, places, source), dict.fromkeys(TERMS, 0)))
    return Network(steps, readers)


def _stages(random: Random, places: list[tuple[Kind, str]], kind: Kind) -> tuple[str, ...]:
    """One that a record can have, and one at random."""
    chosen = (random.choice([stage for it, stage in places if it is kind]), random.choice(STAGES))
    return tuple(it for it in STAGES if it in chosen)


def _tune(
    random: Random, network: Network, area: str, term: str, known: list[tuple[Reader, str]], modules: int
) -> bool:
    """Changes the area's handling of one term at random, keeping what spreads foreign values without a short breach."""
    wanted = random.choice((0, 1, 1, 2))

    def faults() -> tuple[int, float]:
        escapes, states = network.trace(term)
        new = {reader: it for reader, it in escapes.items() if (reader, term) not in known}
        short = sum(it.modules < modules for it in new.values()) + max(0, len(new) - MOST_BREACHES)
        reopened = any(it.area != area for it in new)
        spread = (
            len(states) - states.count(0) - 4 * states.count(3)
        )  # where both slots are foreign, later areas can't be safe
        return short, 3 * abs(len(new) - wanted) - 2 * reopened - 0.1 * spread

    steps = [it for it in network.steps if it.area == area]
    readers = [it for it in network.readers if it.area == area]
    best = faults()
    for change in range(CHANGES):
        if best[0] and change > CHANGES // 2:
            break
        step, reader = random.choice(steps), random.choice(readers)
        fills, slot = step.fills[term], reader.slots[term]
        if random.random() < 0.2:
            reader.slots[term] = 1 - slot
        else:
            step.fills[term] = _changed(random, term, fills)
        if (tried := faults()) <= best:
            best = tried
        else:
            step.fills[term], reader.slots[term] = fills, slot
    return not best[0]


def _changed(random: Random, term: str, fills: tuple[Fill, Fill]) -> tuple[Fill, Fill]:
    if random.random() < 0.2:
        return fills[1], fills[0]
    ways = ("copied",) * 5 + ("remembered", *FOREIGN) + (("narrowed", "least", "most") if term in ORDERED else ())
    ways += () if term == "ground" else ("cited",) * 3
    fill = Fill(random.choice(ways), random.randrange(2))
    return (fill, fills[1]) if random.randrange(2) else (fills[0], fill)
