"""Routes wires between a left and a right column of pins.

Each level stretch has a row to itself, and each upright one a column. So wires meet only at right angles, and no seed
can lay one on another.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from random import Random

from milepost.tasks.diagrams.canvas import Canvas, Point
from milepost.tasks.diagrams.sheets import Key

TOP, ROW, COLUMN, BOX_WIDTH, MARGIN = 40, 15, 19, 220, 20
HOP = 5
ARCH = (((-5, 0), (-5, -2), (-3, -5), (0, -6), (3, -5), (5, -2), (5, 0)),)
LINK_LETTERS, LINK_REACH = "ACEFHKLNPSTUXYZ", 10  # no two letters alike when faded
LINK = (((-6, -10), (6, -10), (9, -7), (9, 7), (6, 10), (-6, 10), (-9, 7), (-9, -7), (-6, -10)),)


@dataclass(frozen=True)
class Net:
    hub: Key
    leaves: tuple[Key, ...]
    dashed: bool = False


@dataclass(frozen=True)
class Stretch:
    start: Point
    end: Point
    net: Net


class Channel:
    """Each net leaves its hub, makes `detours` detours, and picks up its leaves on the way.

    In shorthand, crossings have no hops, and half of the nets have a pair of lettered links in place of one detour.
    """

    def __init__(
        self,
        sides: tuple[Sequence[Key], Sequence[Key]],
        nets: Sequence[Net],
        detours: int,
        shorthand: bool,
        chance: Random,
    ) -> None:
        count = len(nets) * (detours + 1)
        pitch = max(COLUMN, 500 // count)
        self.left = MARGIN + BOX_WIDTH
        self.right = self.left + (count + 3) * pitch
        self.width = self.right + BOX_WIDTH + MARGIN
        self.pins: dict[Key, Point] = {}
        self.levels: list[Stretch] = []
        self.uprights: list[Stretch] = []
        self.dots: list[Point] = []
        self.links: dict[Point, str] = {}
        self._hops = not shorthand
        rows = self._place(sides, len(nets) * detours)
        columns = [self.left + (it + 2) * pitch for it in range(count)]
        chance.shuffle(rows)
        chance.shuffle(columns)
        own = {net: [columns.pop() for _ in range(detours + 1)] for net in nets}
        cuts = {it: chance.randrange(detours) for it in chance.sample(nets, len(nets) // 2)} if shorthand else {}
        self._link([own[net][cut : cut + 2] for net, cut in cuts.items()], [rows.pop() for _ in cuts], chance)
        for net in nets:
            self._route(net, own[net], {it: rows.pop() for it in range(detours) if it != cuts.get(net)}, chance)

    def _place(self, sides: tuple[Sequence[Key], Sequence[Key]], spare: int) -> list[int]:
        """Spreads the pins evenly, with room for their labels, and returns the spare rows between them."""
        counts = (len(sides[0]), len(sides[1]), spare)
        turns = sorted(((2 * it + 1) * 10_000 // n, side, it) for side, n in enumerate(counts) for it in range(n))
        rows, y, last = [], TOP, None
        for _, side, place in turns:
            y += ROW * (2 if side == last else 1)
            last = side
            if side < len(sides):
                self.pins[sides[side][place]] = ((self.left, self.right)[side], y)
            else:
                rows.append(y)
        self.height = y + TOP
        return rows

    def _link(self, pairs: list[list[int]], rows: list[int], chance: Random) -> None:
        """Joins each pair of columns by a letter. Each row takes two ends, seldom of one link, that stand apart."""
        letters = chance.sample(LINK_LETTERS, len(pairs))
        ends = [(x, letter) for pair, letter in zip(pairs, letters, strict=True) for x in pair]
        while True:
            self.links = {(x, y): it for (x, it), y in zip(ends, chance.sample(rows * 2, len(ends)), strict=True)}
            if all(abs(a[0] - b[0]) > 2 * COLUMN or a[1] != b[1] for a, b in combinations(self.links, 2)):
                return

    def _route(self, net: Net, columns: list[int], rows: dict[int, int], chance: Random) -> None:
        ends = [(self.pins[net.hub], columns[0]), (self.pins[net.leaves[0]], columns[-1])]
        ends += [(self.pins[leaf], chance.choice(columns)) for leaf in net.leaves[1:]]
        ends += [((columns[place], row), columns[place + 1]) for place, row in rows.items()]
        levels = [Stretch((min(x, column), y), (max(x, column), y), net) for (x, y), column in ends]
        self.levels += levels
        for x in columns:
            joints = [it.start[1] for it in levels if x in (it.start[0], it.end[0])]
            top, *between, bottom = sorted(joints + [y for column, y in self.links if column == x])
            self.uprights.append(Stretch((x, top), (x, bottom), net))
            self.dots += [(x, y) for y in between if (x, y) not in self.links]

    def draw(self, canvas: Canvas) -> None:
        for upright in self.uprights:
            (canvas.dashes if upright.net.dashed else canvas.rule)(upright.start, upright.end)
        for level in self.levels:
            line = canvas.dashes if level.net.dashed else canvas.rule
            x, y = level.start
            for crossing in sorted(it.start[0] for it in self.uprights if it.start[1] < y < it.end[1]):
                if self._hops and level.start[0] < crossing < level.end[0]:
                    line((x, y), (crossing - HOP, y))
                    canvas.stroke((crossing, y), ARCH)
                    x = crossing + HOP
            line((x, y), level.end)
        for dot in self.dots:
            canvas.dot(dot)
        for (x, y), letter in self.links.items():
            canvas.erase((x, y), LINK_REACH)
            canvas.stroke((x, y), LINK, weight=1)
            canvas.text((x - 4, y), letter)

    def box_left(self, pin: Key) -> int:
        return MARGIN if self.pins[pin][0] == self.left else self.right

    def arrow_into(self, canvas: Canvas, pin: Key) -> None:
        back = 1 if self.pins[pin][0] == self.left else -1
        canvas.stroke(self.pins[pin], tuple(((2 * back, 0), (13 * back, spread)) for spread in range(-4, 5)))
