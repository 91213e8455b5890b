"""Imports the suite once, and runs each batch of tests in a fork, so that no run remembers another."""

import json
import os
import resource
import sys

incoming, outgoing = open(int(sys.argv[1]), "rb"), int(sys.argv[2])
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
REFUSED = ("socket.", "subprocess.", "ctypes.", "os.exec", "os.posix_spawn", "os.system", "os.mkdir", "os.rename",
           "os.remove", "os.rmdir", "os.link", "os.symlink", "os.chmod", "os.utime", "os.setxattr", "os.truncate",
           "mmap.", "sqlite3.")


def guard(event, arguments):
    if event.startswith(REFUSED) or (event == "open" and arguments[2] & WRITING):
        raise PermissionError(f"the rig does not allow {event}")


def send(*message):
    os.write(outgoing, json.dumps(message).encode() + b"\n")


class Rig:
    def __getattr__(self, command):
        if command.startswith("_"):
            raise AttributeError(command)

        def call(*arguments):
            send("call", command, arguments)
            answer = json.loads(incoming.readline())
            if answer is None:
                raise ValueError(f"the rig has no {command}{arguments}")
            return answer

        return call


def collect():
    sys.path.insert(0, os.path.abspath("tests"))
    for file in sorted(os.listdir("tests")):
        if file.startswith("test_") and file.endswith(".py"):
            try:
                module = __import__(file[:-3])
            except BaseException as error:
                send("broken", f"{file}: {type(error).__name__}: {error}")
                raise
            for name, test in list(vars(module).items()):
                if name.startswith("test_") and callable(test):
                    yield f"{file}::{name}", test


resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
sys.addaudithook(guard)
tests = dict(collect())
send("tests", list(tests))
for line in incoming:
    if os.fork() == 0:
        if "random" in sys.modules:
            sys.modules["random"].seed(0)
        for name in json.loads(line):
            try:
                tests[name](Rig())
            except BaseException:
                send("failed")
            else:
                send("passed")
        os._exit(0)
    os.wait()
    send("over")
