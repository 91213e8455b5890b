import pytest

from milepost.tasks.kit.submission import LostError, Worker

DRIVER = "import os, time\ndef handle(request):\n    return eval(request)\n"


def test_a_worker_keeps_its_state_and_sends_back_plain_data():
    with Worker(DRIVER) as worker:
        assert worker.ask("os.environ.update(A='é' * 100_000)") is None
        assert worker.ask("(len(os.environ['A']), {'a': 1})") == [100_000, {"a": 1}]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("os._exit(0)", "ended its process"),
        ("1 / 0", "ended its process"),
        ("time.sleep(600)", "did not finish"),
        ("'x' * (17 << 20)", "more than 16 MB"),
        ("os.write(int(__import__('sys').argv[2]), b'[')", "wrote over the reply"),
    ],
)
def test_a_worker_that_gives_no_reply_says_how(code, words):
    with Worker(DRIVER) as worker, pytest.raises(LostError, match=words):
        worker.ask(code, seconds=0.3 if "sleep" in code else 60)
