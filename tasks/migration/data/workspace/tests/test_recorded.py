import json
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tools"))

from local import Platform


class RecordedDay(unittest.TestCase):
    def test_replies_are_as_recorded(self):
        platform = Platform()
        for line in (HERE / "recorded.jsonl").read_text().splitlines():
            it = json.loads(line)
            self.assertEqual(platform.request(it["service"], it["method"], it["request"]), it["reply"], line)
