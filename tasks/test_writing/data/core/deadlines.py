class Timers:
    def __init__(self):
        self.now = 0
        self.deadlines = {}

    def start(self, key, minutes):
        self.deadlines[key] = self.now + minutes

    def stop(self, key):
        self.deadlines.pop(key, None)

    def left(self, key):
        return self.deadlines[key] - self.now if key in self.deadlines else None

    def advance(self):
        self.now += 1


def choose(reasons):
    return reasons[0]


def present(status):
    return {**status, "display": status["session"]["state"].upper()}
