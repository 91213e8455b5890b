"""A model of the pump station's controller. README.md says what each function does."""


def signals(drawing, readings):
    raise NotImplementedError


def run(drawing, state, events):
    raise NotImplementedError


def frame(drawing, fields):
    raise NotImplementedError


def reading(drawing, panel, curve, x):
    raise NotImplementedError
