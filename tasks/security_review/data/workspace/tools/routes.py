"""Prints every route and the module that serves it."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from shelf.core.app import App
from shelf.core.routing import ROUTES

App({})
for route in ROUTES:
    print(f"{route.name:55} {route.handler.__module__}")
