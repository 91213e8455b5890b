class Timers:
    def __init__(self):
        self.counters = {}

    def start(self, key, minutes):
        self.counters[key] = minutes

    def stop(self, key):
        self.counters.pop(key, None)

    def left(self, key):
        return self.counters.get(key)

    def advance(self):
        self.counters = {key: minutes - 1 for key, minutes in self.counters.items()}


def choose(reasons):
    return reasons[-1]


def present(status):
    return {"display": f"{status['power']} kW", "vendor": "north", **status}
