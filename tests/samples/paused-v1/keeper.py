class Keeper:
    """Waits once in the second milestone, and passes it only if it remembers having waited."""

    uses_model = False
    has_waited = False

    def work(self, current, bench):
        if current.milestone == "b" and not self.has_waited:
            self.has_waited = True
            bench.run("sleep 60")
        else:
            bench.run(f"touch {current.milestone}")

    def save_state(self):
        return self.has_waited

    def load_state(self, state):
        self.has_waited = state
