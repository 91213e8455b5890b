"""What an agent is told of the code that hidden tests call."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.tasks.kit.definitions import definitions
from milepost.tasks.kit.interfaces import Announcer

OLD = {"shop.py": "class Cart:\n    def add(self, item): ...\n"}
NEW = """class Cart:
    def __init__(self, limit=3): self._items = []
    def add(self, item, *, count=1): raise Full(f"the cart holds only {self.limit} items")
    def empty(self): ...
class Full(Exception): ...
def _helper(): ...
"""


def test_each_thing_is_told_once_when_a_test_first_needs_it():
    announcer = Announcer(OLD)
    test = "def test():\n    # empty\n    with raises(Full, match='the cart holds only 3'): Cart().add(1, count=9)\n"
    first = announcer.needs({"shop.py": NEW}, {"test_shop.py": test})
    assert [it.signature for it in first.definitions] == [
        "def __init__(self, limit=3)",
        "def add(self, item, *, count=1)",
        "class Full(Exception)",
    ]
    assert (first.texts, first.names, first.private) == (["the cart holds only {self.limit} items"], [], [])
    second = announcer.needs({"shop.py": NEW}, {"test_shop.py": f"{test}Cart().empty(); Cart()._items"})
    assert ([it.name for it in second.definitions], second.private, second.texts) == (["empty"], ["_items"], [])
    assert announcer.needs({"shop.py": NEW}, {"test_shop.py": test}).to_markdown() == ""


def test_an_options_key_is_told_in_any_language():
    source = {"index.js": "parse(opts => { if (opts.stopEarly || opts['odd']) return; var local = 1 })"}
    tests = {"test/a.js": "var local = parse([], { stopEarly: true, odd: 1 })"}
    assert Announcer({"index.js": ""}).needs(source, tests).names == ["odd", "stopEarly"]


@pytest.mark.parametrize(
    ("path", "line", "name"),
    [
        ("a.js", "export async function load(url) {", "load"),
        ("a.js", "exports.parse = parse", "parse"),
        ("a.ts", "  async fetch(url: string): Promise<void> {", "fetch"),
        ("a.go", "func (c *Cart) Add(item Item) error {", "Add"),
        ("a.rs", "pub fn total(&self) -> u32 {", "total"),
        ("A.java", "    public static int size(List<Item> items) {", "size"),
        ("a.rb", "  def checkout(card)", "checkout"),
        ("a.js", "  if (ready) { // function later()", None),
    ],
)
def test_other_languages_definitions_are_found(path, line, name):
    assert [it.name for it in definitions(path, line)] == [name] * bool(name)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("def class(){}'\"`#/*\\\n\0:=_.a"), st.sampled_from(["a.py", "a.js"]))
def test_code_that_did_not_change_needs_nothing_whatever_it_holds(text, path):
    assert Announcer({path: text}).needs({path: text}, {f"test_{path}": text}).to_markdown() == ""
