"""The readers of reports, manifests, licence expressions and Markdown."""

import json
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.harness.checks.formats.coverage_reports import read_cobertura, read_lcov
from milepost.harness.checks.formats.manifests import reader_for
from milepost.harness.checks.formats.markdown import read_markdown
from milepost.harness.checks.formats.sarif import read_sarif
from milepost.harness.checks.formats.spdx import identify, satisfied

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)

MANIFESTS = {
    "requirements-dev.txt": (
        "# x\n--index-url https://x.invalid\n-e .[dev]\na[b]>=1 ; os_name == 'nt'  # y\nb==2 \\\n  --hash=sha256:0\n"
        "-e git+https://x.invalid/r#egg=c\nd @ https://x.invalid/d.zip\nwheels/e.whl\n",
        ["a", "b", "c", "d", "wheels/e.whl"],
    ),
    "pyproject.toml": (
        "build-system.requires = ['a']\ndependency-groups.x = ['b>1', {include-group = 'y'}]\n"
        "project = {name = 'me', dependencies = ['c'], optional-dependencies.all = ['d', 'Me[x]']}\n"
        "[tool.poetry]\ndependencies = {python = '^3', e = '1'}\ngroup.dev.dependencies.f = '1'\n",
        list("abcdef"),
    ),
    "package.json": (
        '{"dependencies": {"a": "1", "x": "npm:@s/b@1", "own": "workspace:*"}, "devDependencies": {"c": "u/r"}}',
        ["@s/b", "a", "c"],
    ),
    "go.mod": (
        'module m\ngo 1.22\nrequire a v1\nrequire (\n\t"b" v1 // indirect\n\town v0\n)\nexclude z v1\n'
        "replace (\n\ta v1 => c v2\n\town => ./own\n)\n",
        list("abc"),
    ),
    "Cargo.toml": (
        "[dependencies]\na = '1'\nx = {package = 'b'}\nown = {path = 'own'}\ny.workspace = true\n"
        "[target.'cfg(unix)'.dev-dependencies]\nc = '1'\n[workspace.dependencies]\ny = {package = 'd'}\n",
        list("abcd"),
    ),
}
SARIF = (
    '{"runs": [{"artifacts": [{"location": {"uri": "./a.c"}}], "invocations": [{"executionSuccessful": true}],'
    '"results": [{"ruleId": "ok", "kind": "pass"}, {"ruleId": "nowhere"}, {"rule": {"id": "hushed"},'
    '"suppressions": [{"kind": "inSource"}],'
    '"locations": [{"physicalLocation": {"artifactLocation": {"index": 0}}}]}]}]}'
)
COBERTURA = (
    '<?xml version="1.0"?><!DOCTYPE coverage SYSTEM "coverage-04.dtd"><coverage><sources><source>/w/src</source>'
    '</sources><class filename="a.c"><lines><line number="1" hits="2"/></lines></class></coverage>'
)


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_yields_every_outside_dependency(name):
    text, expected = MANIFESTS[name]
    assert sorted(reader_for(name)(text).dependencies) == expected


def test_sarif_counts_suppressed_and_unplaced_results_but_not_a_run_that_failed():
    assert read_sarif(SARIF.encode(), "/w") == [("", 1, "nowhere", ""), ("a.c", 1, "hushed", "")]
    for failed in (SARIF.replace("true", "false"), '{"runs": []}', '{"runs": [{}]}'):
        with pytest.raises(ValueError, match=r"did not finish|results"):
            read_sarif(failed.encode(), "/w")


def test_cobertura_names_are_relative_to_its_sources_and_a_bomb_is_refused():
    assert read_cobertura(COBERTURA.encode()).within("/w", {"a.c", "src/a.c"}) == {"src/a.c": {1: True}}
    for bomb in (b'<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><a>&d;</a>', b"<a>" * 10**5):
        with pytest.raises(ValueError, match=r"entities|nested"):
            read_cobertura(bomb)


@seeded
@given(st.lists(st.tuples(st.sampled_from(["a.c", "é &.c"]), st.integers(1, 5), st.integers(0, 2)), min_size=1))
def test_a_line_ran_if_any_record_of_either_format_says_so(rows):
    lcov = "".join(f"SF:/w/{name}\r\nDA:{line},{hits}\r\nend_of_record\r\n" for name, line, hits in rows)
    xml = "".join(f'<class filename={quoteattr(n)}><line number="{at}" hits="{hits}"/></class>' for n, at, hits in rows)
    for report in (read_lcov(lcov.encode()), read_cobertura(f"<coverage>{xml}</coverage>".encode())):
        files = report.within("/w", {"a.c", "é &.c"})
        read = {(name, line): ran for name, lines in files.items() for line, ran in lines.items()}
        assert read == {row[:2]: any(hits for *place, hits in rows if tuple(place) == row[:2]) for row in rows}


@seeded
@given(
    st.recursive(
        st.sampled_from(["True", "False"]),
        lambda part: st.builds(str.format, st.sampled_from(["{} and {}", "{} or {}", "({} or {})"]), part, part),
        max_leaves=10,
    )
)
def test_a_licence_expression_binds_as_python_does(expression):
    assert satisfied(expression, lambda name: name == "True") == eval(expression)


@pytest.mark.parametrize(
    ("name", "expected"),
    [(name, name) for name in ("Apache-2.0", "MPL-2.0", "LGPL-2.1", "CC0-1.0")]
    + [("BSD", "BSD-3-Clause"), ("GPL-2", "GPL-2.0"), ("GPL-3", "GPL-3.0"), ("LGPL-3", "LGPL-3.0")],
)
def test_a_real_licence_text_is_known_as_itself_alone(name, expected):
    text = Path("/usr/share/common-licenses", name)
    if not text.exists():
        pytest.skip("needs Debian's licence texts")
    assert identify(text.read_text()) == [expected]


@settings(seeded, max_examples=300)
@given(st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes_its_reader(data):
    readers = [(reader_for(name), text) for name, (text, _) in MANIFESTS.items()] + [
        (lambda text: read_sarif(text.encode(), "/w"), SARIF),
        (lambda text: read_cobertura(text.encode()).within("/w", {"src/a.c"}), COBERTURA),
        (lambda text: read_lcov(text.encode()), "SF:a\nDA:1,2\nend_of_record\n"),
        (lambda text: satisfied(text, bool), "(MIT OR A WITH B) AND C"),
    ]
    read, text = data.draw(st.sampled_from(readers))
    start = data.draw(st.integers(0, len(text)))
    damage = data.draw(st.text("[]{}()<>\"'=,.\\\n 1a\0", max_size=4))
    with suppress(ValueError):
        assert read(text[:start] + damage + text[start + data.draw(st.integers(0, 12)) :]) is not None


@seeded
@given(
    st.recursive(
        st.none() | st.integers() | st.text(max_size=2),
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(st.sampled_from(["dependencies", "license", "licenses", "type"]), inner)
        ),
        max_leaves=6,
    )
)
def test_json_of_any_shape_gives_names_or_is_refused(value):
    with suppress(ValueError):
        manifest = reader_for("package.json")(json.dumps(value))
        assert all(isinstance(name, str) for name in (*manifest.dependencies, *manifest.licences))


@seeded
@given(st.lists(st.sampled_from(["# one", "*one* `two`", "```\n# one\n```", "<!-- one -->", "> - [one](two)", "一二"])))
def test_markup_adds_no_words_and_code_no_headings(blocks):
    document = read_markdown("\n\n".join(blocks))
    assert document.words == sum({"*": 2, "一": 2, "<": 0}.get(block[0], 1) for block in blocks)
    assert len(document.headings) == len(document.anchors) == blocks.count("# one")
