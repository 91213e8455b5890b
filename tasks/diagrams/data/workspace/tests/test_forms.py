"""Checks the form of results. Add a call for each drawing as it arrives."""

import unittest

import station

DOUBTS = ("unknown", "conflict")
CALLS = {
    "signals": [],  # such as ("W9", {"PT-901": 40, "LT-902": 7})
    "run": [],  # ("S9", "IDLE", ["START"])
    "frame": [],  # ("T9", {"CMD": 2})
    "reading": [],  # ("D9", "FLOW", "DUTY", 12.5)
}


class Forms(unittest.TestCase):
    def results(self, function):
        if not CALLS[function]:
            self.skipTest("no calls yet")
        return [getattr(station, function)(*arguments) for arguments in CALLS[function]]

    def test_each_receiver_gets_a_whole_number_or_a_doubt(self):
        for result in self.results("signals"):
            for receiver, value in result.items():
                self.assertRegex(receiver, r"^[A-Z]V-\d{3}$")
                self.assertTrue(value in DOUBTS or value == int(value), receiver)

    def test_a_run_ends_in_a_state_or_a_doubt(self):
        for result in self.results("run"):
            self.assertTrue(result in DOUBTS or result.isupper(), result)

    def test_each_line_has_a_character_for_each_tick(self):
        for result in self.results("frame"):
            self.assertIn("DATA", result)
            self.assertNotIn("FIELDS", result)
            for ticks in result.values():
                self.assertRegex(ticks, "^[01?!]{%d}$" % len(result["CLK"]))

    def test_a_reading_is_a_number_or_a_doubt(self):
        for result in self.results("reading"):
            self.assertTrue(result in DOUBTS or isinstance(result, (int, float)), result)
