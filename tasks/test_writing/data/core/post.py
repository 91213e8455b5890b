class Part:
    """One state machine. `refuse_X` yields reasons to refuse the command X, and `on_X` hears a command or event."""

    TIMERS = ()

    def __init__(self, post):
        self.post = post
        self.name = type(self).__name__.lower()
        self.reset()

    def start(self, timer, minutes):
        self.post.timers.start((self.name, timer), minutes)

    def stop(self, timer):
        self.post.timers.stop((self.name, timer))

    def left(self, timer):
        return self.post.timers.left((self.name, timer))

    def running(self, timer):
        return self.left(timer) is not None

    def ceiling(self):
        return 8

    def settle(self):
        pass

    def due(self, timer):
        pass


class Post:
    def __init__(self, kinds):
        self.timers = Timers()
        self.hooks = {}
        self.parts = [kind(self) for kind in kinds]
        for part in self.parts:
            setattr(self, part.name, part)

    def listeners(self, hook):
        if hook not in self.hooks:
            self.hooks[hook] = [getattr(part, hook) for part in self.parts if hasattr(part, hook)]
        return self.hooks[hook]

    def emit(self, event, *arguments):
        for listener in self.listeners("on_" + event):
            listener(*arguments)

    def reasons(self, command, *arguments):
        return [reason for guard in self.listeners("refuse_" + command) for reason in guard(*arguments)]

    def power(self):
        return min(part.ceiling() for part in self.parts) if self.session.state == "charging" else 0

    def call(self, command, *arguments):
        if command == "status":
            return present({"power": self.power(), **{part.name: part.status() for part in self.parts}})
        if command == "wait":
            for _ in range(*arguments):
                self.minute()
        elif reasons := self.reasons(command, *arguments):
            self.emit("refused_" + command, reasons, *arguments)
            return choose(reasons)
        else:
            self.emit(command, *arguments)
        return "ok"

    def minute(self):
        self.emit("minute", self.power())
        self.timers.advance()
        for part in self.parts:
            part.settle()
            for timer in part.TIMERS:
                if self.timers.left((part.name, timer)) == 0:
                    part.stop(timer)
                    part.due(timer)
