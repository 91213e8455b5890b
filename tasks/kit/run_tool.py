"""The entry point of a shipped tool: `run_tool.py MODULE TOOL` calls `MODULE.answer`."""

import os
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    from milepost.tasks.kit.tool_state import serve

    sys.exit(serve(__import__(sys.argv[1], fromlist=["answer"]).answer, sys.argv[2]))
