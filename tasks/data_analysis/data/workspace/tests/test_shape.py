import json
import re
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

import report


def data_lines(path):
    first = 1 if path.suffix == ".jsonl" else 2
    return [f"{path.name}:{number}" for number in range(first, len(path.read_text().splitlines()) + 1)]


class Shape(unittest.TestCase):
    def test_each_figure_has_numbers_and_accounts_for_every_line(self):
        for month in sorted((ROOT / "data").glob("????-??")):
            built = json.loads(json.dumps(report.build(month)))
            for request in sorted((ROOT / "docs/requests").glob("*.md")):
                text = request.read_text()
                name = re.search(r"Add the figure `(\w+)`", text)[1]
                files = re.findall(r"`(.+?)`", re.search(r"Its lineage covers (.*)", text)[1])
                with self.subTest(month=month.name, figure=name):
                    figure = built[name]
                    self.assertTrue(all(type(it) in (int, float) for it in figure["values"].values()))
                    lines = [line for file in files for line in data_lines(month / file)]
                    self.assertCountEqual(figure["used"] + figure["set_aside"], lines)
