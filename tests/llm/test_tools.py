import json
import os
import re

import pytest

from milepost.harness.agents.llm.role import lone_engineer
from milepost.harness.agents.llm.tools import carry_out
from milepost.harness.gateway.apis.api import ToolCall


@pytest.fixture
def use(bench):
    return lambda name, **arguments: carry_out(
        ToolCall("1", name, json.dumps(arguments)), lone_engineer(), bench, room=1000
    )


def test_paths_and_content_stay_data(use, bench):
    path, content = "-n a/$(touch ran) 'é\".txt", "`touch ran`\nEOF\n\\n\0 ☃ $HOME"
    assert use("write_file", path=path, content=content).successful
    assert (bench.workspace / path).read_bytes() == content.encode()
    assert use("read_file", path=path).text == content
    assert not (bench.workspace / "ran").exists()


def test_the_workspace_cannot_shadow_the_file_tools_imports(use, bench):
    (bench.workspace / "json.py").write_text("raise SystemExit(9)")
    assert use("read_file", path="json.py").text == "raise SystemExit(9)"


def test_an_edit_keeps_every_other_byte_of_a_large_file(use, bench):
    filler = b"\xff\xfe line\n" * 30_000
    (bench.workspace / "big").write_bytes(filler + b"needle" + filler)
    assert use("edit_file", path="big", old="needle", new="pin").successful
    assert (bench.workspace / "big").read_bytes() == filler + b"pin" + filler


def test_an_edit_follows_the_files_line_endings(use, bench):
    (bench.workspace / "f").write_bytes(b"a\r\nb\r\n")
    assert use("edit_file", path="f", old="a\nb", new="a\nx\nb").successful
    assert (bench.workspace / "f").read_bytes() == b"a\r\nx\r\nb\r\n"


@pytest.mark.parametrize(("old", "told"), [("z", "not in the file"), ("aa", "more than once")])
def test_an_edit_needs_exactly_one_match(use, bench, old, told):
    (bench.workspace / "f").write_text("aaa")
    effect = use("edit_file", path="f", old=old, new="b")
    assert told in effect.text
    assert (effect.valid, effect.successful, (bench.workspace / "f").read_text()) == (True, False, "aaa")


def test_a_long_file_can_be_read_whole_in_pieces(use, bench):
    content = "".join(f"line {number}\n" for number in range(300))
    (bench.workspace / "f").write_text(content)
    pieces = [use("read_file", path="f", first_line=None).text]
    while more := re.search(r"\[There is more.*=(\d+)\.\]", pieces[-1]):
        pieces[-1:] = [pieces[-1][: more.start()], use("read_file", path="f", first_line=int(more[1])).text]
    assert len(pieces) > 1
    assert "".join(pieces) == content


@pytest.mark.parametrize("path", ["missing", ".", "pipe", "a\0b"])
def test_reading_what_is_not_a_file_fails_in_words(use, bench, path):
    os.mkfifo(bench.workspace / "pipe")
    effect = use("read_file", path=path)
    assert not effect.successful
    assert "Traceback" not in effect.text


@pytest.mark.parametrize("command", ["echo \0", "#" * 200_000], ids=["nul", "long"])
def test_a_command_that_no_shell_could_take_is_the_models_failure(use, command):
    assert "Use write_file" in use("bash", command=command).text


def test_a_command_stops_at_its_own_time_limit(use):
    assert "time limit" in use("bash", command="sleep 30", seconds=1).text
