"""What every sheet has at its foot: a line for the legend, the title block, and any notice."""

from milepost.tasks.diagrams.canvas import ADVANCE, Canvas
from milepost.tasks.diagrams.sheets import Sheet

FOOT = 80
NARROWEST = 900


def paper(sheet: Sheet, title: str, width: int, height: int) -> Canvas:
    """Leaves `width` by `height` for the figure. A legend may be centred on `height + 10`."""
    canvas = Canvas(max(width, NARROWEST), height + FOOT + (24 if sheet.notice else 0))
    cells = [title, f"DRAWING {sheet.drawing}", f"REV {sheet.revision}", "DRAFT" if sheet.draft else "ISSUED"]
    right = canvas.width - 20
    for cell in reversed([*cells, sheet.origin]):
        left = right - len(cell) * ADVANCE - 24
        canvas.frame((left, height + 36, right, height + 68))
        canvas.text((left + 14, height + 52), cell)
        right = left
    if sheet.notice:
        canvas.text((20, height + 86), f"NOTICE: {sheet.notice}")
    return canvas
