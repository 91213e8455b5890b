"""Runs in the submission's process, and passes calls on to its service."""

import os
import sys

sys.path.insert(0, os.getcwd())
app = None


def handle(call):
    global app
    try:
        if "rows" in call:
            from shelf.core.app import App

            app = App(call["rows"])
        elif "tick" in call:
            app.tick(call["tick"])
        elif "mail" in call:
            return {"status": 200, "body": [it["text"] for it in app.db.where("outbox", to=call["mail"])]}
        else:
            return app.handle(call)
        return {"status": 200, "body": None}
    except Exception as error:
        return {"raised": type(error).__name__}
