import os
import signal
import sys

from .stack import COMMANDS, Stack, StartError

signal.signal(signal.SIGTERM, lambda *_: sys.exit())
try:
    with Stack() as stack:
        stack.start([name for name in COMMANDS if os.path.isdir(f"etc/{name}")])
        print(stack.folder, stack.ports, flush=True)
        if "--check" not in sys.argv:
            signal.pause()
except StartError as error:
    sys.exit(str(error))
