"""Given to `python3 -c`: reads the executor's modules from the harness and starts it.

An argument is the seconds to wait for them.
"""

import json
import marshal
import select
import sys

if sys.argv[1:] and not select.select([sys.stdin], [], [], float(sys.argv[1]))[0]:
    sys.exit(0)
sent = json.loads(sys.stdin.buffer.readline())
is_same_python = sent["python"] == sys.implementation.cache_tag
for name, (source, code) in sent["modules"].items():
    module = sys.modules[name] = type(sys)(name)
    exec(marshal.loads(bytes.fromhex(code)) if is_same_python else compile(source, name, "exec"), module.__dict__)
module.main()
