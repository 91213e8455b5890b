import os
import sys

sys.path.insert(0, os.environ["MILEPOST_TOOLS"])

from milepost.tasks.operations.checks.console import serve

sys.exit(serve(sys.argv[1]))
