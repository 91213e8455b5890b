"""Given to `python3 -c`: reads the executor's modules from the harness and starts it."""

import json
import sys

for name, source in json.loads(sys.stdin.buffer.readline()).items():
    module = sys.modules[name] = type(sys)(name)
    exec(compile(source, name, "exec"), module.__dict__)
module.main()
