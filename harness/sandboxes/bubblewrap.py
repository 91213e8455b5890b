"""Linux namespaces around this machine's own programs. It needs no engine and no root."""

import shutil
import site
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from milepost.harness.owner import Owner
from milepost.harness.sandboxes.ahead import OneAhead
from milepost.harness.sandboxes.line import executor_argv
from milepost.harness.sandboxes.local import PYTHON, SYSTEM_PATH, Child, Toolchain, lacks_on_host
from milepost.harness.sandboxes.protocol import Environment, Layer, Layout, UnavailableError

INSTALL = "Install it with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap` (Linux only)."
TOOLCHAIN = "/opt/milepost"
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
ETC = {
    "passwd": "agent:x:1000:1000::/tmp/.home:/bin/sh\n",
    "group": "agent:x:1000:\n",
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
}
ISOLATION = (
    *("--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
    *("--cap-drop", "ALL", "--as-pid-1", "--die-with-parent", "--new-session"),
    *("--proc", "/proc", "--dev", "/dev"),
)
# Milepost's own source holds the generators. In a checkout, so does the git history beside it.
OWN_SOURCE = Path(__file__).resolve().parents[2]


class BubblewrapBackend:
    name = "bubblewrap"
    isolated = True

    def __init__(self, owner: Owner, hidden: Iterable[Path]) -> None:
        """`hidden` folders are covered up, should they lie among the system's."""
        program = shutil.which("bwrap")
        if not program:
            raise UnavailableError(f"bwrap is not on PATH. {INSTALL}")
        self._program = program
        trial = _run([program, *ISOLATION, *_read_only(SYSTEM), "/bin/sh", "-c", ":"])
        if trial.returncode:
            raise UnavailableError(
                f"bwrap can't make a sandbox here ({trial.stderr.strip()}). It needs unprivileged user namespaces, "
                "which most containers forbid and Ubuntu allows only through an AppArmor profile for bwrap."
            )
        self._can_cap_disk = "--size" in _run([program, "--help"]).stdout
        self._toolchain = Toolchain(owner)
        self._ahead: OneAhead[BubblewrapBox] = OneAhead()
        self._mounts = self._plan_mounts([OWN_SOURCE, *hidden])

    def describe(self) -> str:
        version = _run([self._program, "--version"]).stdout.strip()
        return version if self._can_cap_disk else f"{version}, too old to cap the size of the workspace"

    def lacks(self, environment: Environment, layer: Layer | None = None) -> str | None:
        return lacks_on_host(environment, layer)

    def prepare(self, environment: Environment, note: Callable[[str], None], layer: Layer | None = None) -> None:
        pass

    def start(self, environment: Environment, layer: Layer | None = None) -> "BubblewrapBox":
        layout = Layout(env={"PATH": f"{TOOLCHAIN}/bin:{SYSTEM_PATH}", "USER": "agent"})
        size = ["--size", str(environment.disk_bytes)] if self._can_cap_disk else []
        writable = [word for path in (layout.workspace, *layout.temporary) for word in (*size, "--tmpfs", path)]
        seal = ["--remount-ro", "/dev", "--remount-ro", "/"]
        argv = [self._program, *ISOLATION, *writable, *self._mounts, *seal, *executor_argv(str(PYTHON))]
        return self._ahead.take(tuple(argv), partial(BubblewrapBox, argv, layout))

    def close(self) -> None:
        self._ahead.close()
        self._toolchain.close()

    def _plan_mounts(self, hidden: list[Path]) -> list[str]:
        prefix = Path(sys.base_prefix).resolve()
        python = [] if prefix.is_relative_to("/usr") else [PYTHON, prefix / "lib", prefix / "lib64"]
        visible = [*map(Path, SYSTEM), *python]
        other_packages = map(Path, site.getsitepackages([str(prefix)]))
        covers = _outermost(
            path
            for path in (folder.resolve() for folder in (*hidden, *other_packages))
            if path.is_dir() and any(root in path.parents for root in visible)
        )
        mounts = _read_only(visible)
        mounts += [word for path in covers for word in ("--tmpfs", str(path), "--remount-ro", str(path))]
        # Not at their own paths, which may lie under /tmp, where a command could move them aside.
        home = self._toolchain.folder
        for part in (home / "bin", home / "pyvenv.cfg", *self._toolchain.packages):
            mounts += ["--ro-bind", str(part.resolve()), f"{TOOLCHAIN}/{part.relative_to(home)}"]
        for name, text in ETC.items():
            (home / name).write_text(text)
            mounts += ["--ro-bind", str(home / name), f"/etc/{name}"]
        return mounts


class BubblewrapBox(Child):
    def __init__(self, argv: list[str], layout: Layout) -> None:
        super().__init__(argv)
        self.layout = layout

    def recover(self) -> None:
        raise self.end()

    def destroy(self) -> None:
        self.end()


def _run(argv: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(argv, capture_output=True, text=True, env={}, stdin=subprocess.DEVNULL)


def _read_only(paths: Iterable[str | Path]) -> list[str]:
    """A link such as /lib stays a link, so that what is covered under /usr can't be seen through it."""
    mounts = []
    for path in map(Path, paths):
        if path.is_symlink():
            mounts += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            mounts += ["--ro-bind", str(path), str(path)]
    return mounts


def _outermost(paths: Iterable[Path]) -> list[Path]:
    unique = set(paths)
    return sorted(path for path in unique if unique.isdisjoint(path.parents))
