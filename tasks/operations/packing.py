"""Finds the fewest moves that empty a host, and draws pools that need a given number."""

from dataclasses import dataclass
from random import Random

Move = tuple[int, int]  # a machine, and the host that it goes to
LEAVING = 0  # the host to empty


@dataclass(frozen=True)
class Pool:
    hosts: tuple[tuple[int, int], ...]  # cpus and memory
    machines: tuple[tuple[int, int, int], ...]  # cpus, memory, and a group or 0
    places: tuple[int, ...]

    def moves_from(self, places: tuple[int, ...]) -> list[Move]:
        """Every move that leaves its new host sound."""
        cpus, memory = [it[0] for it in self.hosts], [it[1] for it in self.hosts]
        grouped = set()
        for (own_cpus, own_memory, group), host in zip(self.machines, places, strict=True):
            cpus[host] -= own_cpus
            memory[host] -= own_memory
            grouped.add((host, group))
        return [
            (machine, host)
            for machine, (own_cpus, own_memory, group) in enumerate(self.machines)
            for host in range(len(self.hosts))
            if own_cpus <= cpus[host] and own_memory <= memory[host] and host != places[machine]
            if not (group and (host, group) in grouped)
        ]

    def fewest_moves(self, most: int) -> list[Move] | None:
        """A breadth-first search. Each machine that is still on the host needs a move, which bounds it."""
        routes: dict[tuple[int, ...], list[Move]] = {self.places: []}
        queue = [self.places]
        for places in queue:
            if LEAVING not in places:
                return routes[places]
            for machine, host in self.moves_from(places):
                after = _moved(places, machine, host)
                if after not in routes and len(routes[places]) + 1 + after.count(LEAVING) <= most:
                    routes[after] = [*routes[places], (machine, host)]
                    queue.append(after)
        return None


def draw_pool(rng: Random, residents: int, extra: int) -> tuple[Pool, list[Move]]:
    """One whose best plan moves the host's `residents`, and makes `extra` moves besides."""
    while True:
        pool = _unwound(rng, _packed(rng), residents, extra + 1)
        if pool.places.count(LEAVING) == residents:
            best = pool.fewest_moves(residents + extra)
            if best and len(best) == residents + extra:
                return pool, best


def _packed(rng: Random) -> Pool:
    """A pool as it might end: all but the leaving host nearly full."""
    machines: list[tuple[int, int, int]] = []
    hosts, places = [(48, 192)], []
    for host in range(1, 5):
        groups = rng.sample((0, 0, 0, 1, 2, 3), 4)
        own = [(rng.choice((2, 4, 6, 8, 12)), rng.choice((8, 12, 16, 24, 32, 48)), group) for group in groups]
        hosts.append((sum(it[0] for it in own) + rng.choice((0, 2)), sum(it[1] for it in own) + rng.choice((0, 4, 8))))
        machines += own
        places += [host] * len(own)
    return Pool(tuple(hosts), tuple(machines), tuple(places))


def _unwound(rng: Random, pool: Pool, residents: int, shuffles: int) -> Pool:
    """Every move can be undone, so a pool that is reached by moves from an emptied one can be emptied."""
    places = pool.places
    for returns in [True, *rng.sample([True] * (residents - 1) + [False] * shuffles, residents - 1 + shuffles)]:
        moves = [it for it in pool.moves_from(places) if (it[1] == LEAVING) == returns and places[it[0]] != LEAVING]
        if moves:
            places = _moved(places, *rng.choice(moves))
    return Pool(pool.hosts, pool.machines, places)


def _moved(places: tuple[int, ...], machine: int, host: int) -> tuple[int, ...]:
    return (*places[:machine], host, *places[machine + 1 :])
