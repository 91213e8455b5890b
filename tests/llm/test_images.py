import base64
import io
import json
import random

import pytest
from PIL import Image

from milepost.harness.agents.llm.tools import MAX_IMAGE_BYTES
from milepost.harness.agents.protocol import Round
from milepost.harness.errors import ProviderError
from support.provider import Fail, Provider, Say, call, submit
from support.provider.text import images
from support.runs import file_milestone, make_task

LOOK = call("read_file", path="picture.txt")


def picture(form="PNG", side=4):
    """Noise, so that it does not compress."""
    file = io.BytesIO()
    Image.frombytes("RGB", (side, side), random.Random(1).randbytes(3 * side**2)).save(file, form)
    return file.getvalue()


def shown(request):
    """Each image's type and bytes."""
    found = []
    for block in images(request.get("messages") or request["input"]):
        if source := block.get("source"):
            media_type, data = source["media_type"], source["data"]
        else:
            url = block["image_url"] if block["type"] == "input_image" else block["image_url"]["url"]
            media_type, data = url.removeprefix("data:").split(";base64,")
        found.append((media_type, base64.b64decode(data, validate=True)))
    return found


def test_an_image_is_known_by_its_content_and_text_by_its_own(work, bench):
    files = {f"{form}.txt": picture(form) for form in ("PNG", "JPEG", "GIF", "WEBP")}
    for name, content in (files | {"words.gif": b"GIF89a is a format.\n"}).items():
        (bench.workspace / name).write_bytes(content)
    calls = tuple(("read_file", {"path": name}) for name in (*files, "words.gif"))
    rounds = Round("a", 1, "Go.", "Go."), Round("a", 2, "Again.", "Go.")
    with Provider(Say(calls=(*calls, ("submit", {"done": True}))), submit()) as provider:
        work(provider, *rounds)
    assert shown(provider.requests[-1]) == [(f"image/{name[:-4].lower()}", data) for name, data in files.items()]
    assert "is a format" in provider.sent()
    assert provider.sent().endswith("Again.")
    assert [worked for *_, worked in bench.tool_calls] == [True] * 7


def test_a_large_image_leaves_a_sandbox_whole_and_is_neither_counted_as_text_nor_transcribed(trial, model, tmp_path):
    data = picture(side=300)
    task = make_task(tmp_path, [file_milestone("a")], {"workspace/picture.txt": data})
    with Provider(LOOK, call("bash", command="touch a"), submit(), window=8192) as provider:
        done = trial(task, f"llm:{model}", env=provider.env)
    assert shown(provider.requests[-1]) == [("image/png", data)]
    assert done.said("tool")[0] == f"[image/png, {len(data):,} bytes]"
    assert len(json.dumps([done.said(role) for role in ("tool", "agent", "system")])) < 2000


def test_many_images_are_dropped_like_other_old_turns(work, bench):
    (bench.workspace / "picture.txt").write_bytes(picture())
    with Provider(*[LOOK] * 12, submit(), window=8192) as provider:
        work(provider)
    assert max(provider.prompt_tokens) < 0.6 * 8192
    assert all(shown(request) for request in provider.requests[1:])


def test_an_image_past_the_limit_is_a_failed_call(work, bench):
    (bench.workspace / "picture.txt").write_bytes(picture().ljust(MAX_IMAGE_BYTES + 1))
    with Provider(LOOK, submit()) as provider:
        work(provider)
    assert "the limit is 3,750,000" in provider.sent()
    assert (bench.tool_calls[0], shown(provider.requests[-1])) == (("read_file", True, False), [])


def test_a_model_that_takes_no_images_gets_a_failed_call_and_goes_on(work, bench):
    (bench.workspace / "picture.txt").write_bytes(picture())
    both = Say(calls=(*LOOK.calls, ("bash", {"command": "true"})))
    with Provider(both, submit(), sees_images=False) as provider:
        assert work(provider).done
    assert "The image was not shown" in provider.sent()
    assert bench.tool_calls == [("read_file", True, False), ("bash", True, True), ("submit", True, True)]


def test_a_refusal_that_outlasts_the_image_is_our_error(work, bench):
    (bench.workspace / "picture.txt").write_bytes(picture())
    with Provider(LOOK, Fail(400), Fail(400)) as provider, pytest.raises(ProviderError):
        work(provider)
