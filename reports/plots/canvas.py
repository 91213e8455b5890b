"""What all plots share: style, safe text and repeatable bytes."""

import io
import textwrap
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure as Plot
from matplotlib.font_manager import findfont, get_font

from milepost.reports import wording
from milepost.scorers.figures import Group

# From Okabe and Ito's palette, which survives colour blindness. Shapes and dashes repeat what the colours say.
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREY = "#566070"
INK = "#1c2430"

_NO_STAMP: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
}


def render(draw: Callable[[], Plot], formats: Sequence[str]) -> dict[str, bytes]:
    """Draws in our style, whatever the user's matplotlibrc says."""
    files = {}
    with matplotlib.style.context(["default", str(Path(__file__).with_name("report.mplstyle"))]):
        plot = draw()
        for format_ in formats:
            file = io.BytesIO()
            plot.savefig(file, format=format_, metadata=_NO_STAMP[format_])
            files[format_] = file.getvalue()
            plot.set_layout_engine(None)  # it is laid out now, and that is half of the work
    return files


def agent_names(agents: Sequence[Group], width: int) -> list[str]:
    """Each name on at most two lines, with its label, which is never cut."""
    names = wording.short_names([_drawable(wording.agent_name(agent)) for agent in agents], 2 * width)
    wrapped = ["\n".join(filter(None, (name[:width], name[width:]))) for name in names]
    return [f"{name}\n[{agent.label}]" if agent.label else name for name, agent in zip(wrapped, agents, strict=True)]


def caption(plot: Plot, title: str, note: str) -> None:
    plot.suptitle(title, x=0.1 / plot.get_figwidth(), ha="left")
    plot.supxlabel(wrapped(note, plot.get_figwidth()), x=0.1 / plot.get_figwidth(), ha="left", color=GREY)


def wrapped(note: str, inches: float) -> str:
    return textwrap.fill(note, int(inches * 16))


def _drawable(text: str) -> str:
    """Spells out what the font lacks; as empty boxes, different names would look the same."""
    return "".join(char if ord(char) in _glyphs() else ascii(char)[1:-1] for char in text)


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(get_font(findfont("DejaVu Sans")).get_charmap())
