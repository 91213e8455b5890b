class Timers:
    """A slot for each coming minute."""

    def __init__(self):
        self.slots = [[]]

    def start(self, key, minutes):
        self.stop(key)
        self.slots += [[] for _ in range(minutes + 1 - len(self.slots))]
        self.slots[minutes].append(key)

    def stop(self, key):
        if (minutes := self.left(key)) is not None:
            self.slots[minutes].remove(key)

    def left(self, key):
        for minutes, slot in enumerate(self.slots):
            if key in slot:
                return minutes
        return None

    def advance(self):
        self.slots = self.slots[1:] or [[]]


def choose(reasons):
    return reasons[len(reasons) // 2] if len(reasons) > 2 else max(reasons)


def present(status):
    parts = {name: {**it, "rev": 2} for name, it in status.items() if name != "power"}
    return {**parts, "power": status["power"], "display": ""}
