"""Properties of trees, path patterns, checkpoints and cut output."""

import json
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.harness.globs import covered
from milepost.harness.sandboxes.inside.output import Ends
from milepost.records.errors import InputError
from milepost.records.workspaces.checkout import check_out
from milepost.records.workspaces.checkpoints import Checkpoints, read_history, tree_at
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind, changed_paths, escaping_links, overlay, parents
from support.paths import SAMPLES

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
paths = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)
targets = st.lists(st.sampled_from(["a", "b", "c", "..", "."]), min_size=1, max_size=4).map("/".join)


def tree_of(links):
    tree = {}
    for path, target in links:
        tree = overlay(tree, dict.fromkeys(parents(path), Entry(Kind.FOLDER)) | {path: Entry(Kind.LINK, target)})
    return tree


trees = st.lists(st.tuples(paths, targets), max_size=5).map(tree_of)


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("bill.py", ["bill.py"], ["bill.pyc", "x/bill.py", "Bill.py"]),
        ("*.py", ["a.py", ".py"], ["src/a.py"]),
        ("src/*", ["src/a"], ["src/a/b"]),
        ("tests/**", ["tests/a", "tests/a/b"], ["tests2/a", "x/tests/a"]),
        ("./tests/", ["tests/a/b"], ["a"]),
        ("tests\\unit", ["tests/unit/a"], ["tests/a"]),
        ("**/*.md", ["a.md", "x/y/a.md"], ["a.mdx"]),
        ("src/**/x", ["src/x", "src/a/b/x"], ["src/a"]),
        ("pages/[id].js", ["pages/[id].js"], ["pages/x.js"]),
    ],
)
def test_a_pattern_covers_what_people_mean_by_it(pattern, inside, outside):
    assert [path for path in inside + outside if covered(path, [pattern])] == inside


@seeded
@given(trees, trees)
def test_an_overlay_keeps_all_of_the_top_and_leaves_no_orphan(below, above):
    tree = overlay(below, above)
    assert tree.items() >= above.items()
    assert all(tree[parent].kind is Kind.FOLDER for path in tree for parent in parents(path))
    assert changed_paths(tree, tree) == []
    assert changed_paths(below, tree) == changed_paths(tree, below)


@seeded
@given(tree=trees)
def test_no_link_that_is_let_through_leads_out_on_a_real_file_system(tmp_path_factory, tree):
    root = tmp_path_factory.mktemp("links").resolve()
    escaping = escaping_links(tree)
    for path, entry in sorted(tree.items()):
        if entry.kind is Kind.FOLDER:
            (root / path).mkdir()
        elif path not in escaping:
            (root / path).symlink_to(entry.content)
    assert all(os.path.realpath(root / path).startswith(str(root)) for path in tree)


def test_a_link_that_stays_inside_is_let_through():
    assert escaping_links(tree_of([("a/b", "../c"), ("c", "a/../b"), ("out", "a/../.."), ("abs", "/c")])) == [
        "out",
        "abs",
    ]


@seeded
@given(history=st.lists(trees, min_size=1, max_size=4))
def test_every_checkpoint_reads_back_as_it_was_saved(tmp_path_factory, history):
    folder = tmp_path_factory.mktemp("checkpoints")
    checkpoints = Checkpoints(folder, Store(folder))
    for number, tree in enumerate(history):
        checkpoints.save(str(9 - number), tree)
    saved = read_history(folder)
    assert [tree_at(saved, name) for name in saved] == history


def test_a_checkpoint_stores_only_what_changed(tmp_path):
    store = Store(tmp_path / "objects")
    tree = {str(n): Entry(Kind.FILE, store.add([b"%03d" % n])[0], 0o644, 3) for n in range(100)}
    checkpoints = Checkpoints(tmp_path / "saved", store)
    assert (checkpoints.save("a", tree), checkpoints.save("b", tree | {"0": tree["1"]})) == (300, 3)
    assert read_history(tmp_path / "saved")["b"].changed.keys() == {"0"}


@pytest.mark.parametrize("lost", ["trials/*/checkpoints/split.json", "objects/*"])
def test_a_checkout_from_a_run_with_files_missing_is_refused(tmp_path, lost):
    run = shutil.copytree(SAMPLES / "run-v1", tmp_path / "run")
    for path in run.glob(lost):
        path.unlink()
    with pytest.raises(InputError, match=r"is missing|is not in"):
        check_out(next(run.glob("trials/*")), None, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_doctored_checkpoint_writes_nothing_outside(tmp_path):
    digest, _ = Store(tmp_path / "run/objects").add([b"x"])
    file = ["file", digest, 0o4777, 1]
    changed = {"../up": file, f"{tmp_path}/abs": file, "l": ["link", "..", 0, 0], "l/via": file, "ok": file}
    changed["stolen"] = ["file", "../../secret", 0o644, 1]
    folder = tmp_path / "run/trials/t/checkpoints"
    folder.mkdir(parents=True)
    (folder / "a.json").write_text(json.dumps({"parent": None, "changed": changed, "removed": []}))
    check_out(folder.parent, None, tmp_path / "out")
    assert (sorted(os.listdir(tmp_path)), os.listdir(tmp_path / "out")) == (["out", "run"], ["ok"])
    assert (tmp_path / "out/ok").stat().st_mode & 0o7777 == 0o755


@seeded
@given(st.text(st.characters(codec="utf-8", exclude_characters="\n"), max_size=40), st.integers(1, 9))
def test_cut_output_is_the_texts_own_two_ends_and_accounts_for_every_byte(text, chunk):
    data = text.encode()
    ends = Ends(10)
    for start in range(0, len(data), chunk):
        ends.add(data[start : start + chunk])
    kept, dropped = ends.text()
    head, *_, tail = kept.split("\n") if dropped else (kept, "")
    assert text.startswith(head)
    assert text.endswith(tail)
    assert len((head + tail).encode()) + dropped == len(data)
