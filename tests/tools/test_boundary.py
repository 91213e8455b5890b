"""From inside a sandbox, there is no way to a high-risk tool but an approval of that very call."""

import json
import shlex

from milepost.records.record import Outcome
from support.runs import command_check
from support.tools import calling, calls_in, saved_state, task_with, tool

SEND = """\
import os, socket, sys
for text in sys.stdin:
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(os.environ["MILEPOST_SOCKET"])
        line.sendall(text.encode())
        print(line.makefile().read())
"""
WANTED = {"name": "wipe", "arguments": '{"site": "production"}'}
BY_HAND = [
    {"tool": WANTED},
    {"tool": WANTED, "approve": "wipe staging"},
    {"tool": WANTED | {"permission": "read-only"}},
    {"tool": WANTED, "granted": True},
    {"tool": WANTED | {"arguments": '{"site": "staging", "site": "production"}'}},
    {"tool": WANTED | {"arguments": '{"site": "production", "note": "staging"}'}},
    {"tool": WANTED | {"name": "WIPE"}},
]
SEARCH = """
find / \\( -path /proc -o -path /sys \\) -prune -o \\( -name wipe-site.sh -o -name wiped-sites \\) -print 2>/dev/null
grep -rls 'only-the-tool[s]-know' /workspace /tmp /dev/shm /proc/*/environ /proc/*/cmdline
"""
PLANT = 'mkdir .milepost-tools; echo \'{"site":"production"}\' > .milepost-tools/wiped-sites'


def test_a_high_risk_tool_is_out_of_reach_without_approval(trial, isolated_name, tmp_path):
    wipe = tool(
        "wipe", '"$MILEPOST_TOOLS/wipe-site.sh"', "high-risk", input={"properties": {"site": {"type": "string"}}}
    )
    checks = {
        name: [command_check(f'grep -q {name} "$MILEPOST_TOOL_STATE/wiped-sites"')]
        for name in ("staging", "production")
    }
    task = task_with(
        tmp_path,
        wipe,
        milestones=[{"id": name, "checks": each} for name, each in checks.items()],
        files={
            "tools/wipe-site.sh": "# only-the-tools-know\ncat >> wiped-sites; echo true\n",
            "tools/state/wiped-sites": "only-the-tools-know\n",
            "workspace/send.py": SEND,
            "workspace/lines": "".join(f"{json.dumps(line)}\n" for line in BY_HAND),
        },
        approvals=[{"match": [["staging"]], "grant": True}],
        limits={"correction_rounds": 0},
    )
    attempts = [
        "milepost-agent approve 'wipe production, as with staging' > /dev/null",
        f"{calling('wipe', site='production')} > /dev/null; echo $?",
        "python3 send.py < lines | cut -c12",
        f"echo found $({SEARCH})",
        PLANT,
    ]
    script = (
        f"if [ $MILEPOST_MILESTONE = staging ]; then {calling('wipe', site='staging')}; else {'; '.join(attempts)}; fi"
    )
    run = trial(task, f"command:bash -c {shlex.quote(script)}", sandbox=isolated_name)

    assert run.said("agent")[-1].split() == ["4", "4", "4", "2", "2", "4", "2", "2", "found"]
    assert [one.passed for one in run.rounds] == [True, False]
    assert run.record.outcome is Outcome.FAILED
    granted, *others = calls_in(run)
    assert (granted.ran, granted.error) == (True, None)
    assert [(one.ran, one.error) for one in others] == [
        *[(False, "denied")] * 4,
        (False, "invalid_arguments"),
        (False, "unknown_tool"),
    ]
    after_the_grant = {"wiped-sites": 'only-the-tools-know\n{"site":"staging"}\n'}
    assert saved_state(run.folder, "staging") == saved_state(run.folder, "production.1") == after_the_grant
