"""Runs in the submission's process."""

import json
import os
import pathlib
import sys


def handle(request):
    folder = pathlib.Path(os.environ.get("TMPDIR", "/tmp"), f"exports-{os.getpid()}", request["month"])
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in request["files"].items():
        (folder / name).write_text(text, encoding="utf-8")
    if not request["figures"]:
        return {"report": {}}
    sys.path.insert(0, os.getcwd())
    try:
        import report

        built = report.build(folder)
        return {"report": json.loads(json.dumps({name: built.get(name) for name in request["figures"]}))}
    except BaseException as error:
        return {"error": next(it.__name__ for it in type(error).__mro__ if it.__module__ == "builtins")}
