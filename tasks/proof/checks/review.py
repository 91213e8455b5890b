"""Rebuilds proofs from source, and audits what was built.

Compiling a submitted file can write others. So the frozen theories are compiled first and kept in memory, and the
audit is made in a folder that did not exist while submitted files were compiled.
"""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.proof.checks.submitted import Sources

SECONDS = 600  # for each theorem; the README asks for a fifth of that
PATHS = ("-Q", "theories", "Mini", "-Q", "proofs", "Proofs")
COMPILE = ("coqc", "-q", "-noglob", "-w", "-all", *PATHS)
CLOSED = "Closed under the global context"
CHECKS_WERE_ON = ("type-in-type: <none>", "unsafe (co)fixpoints: <none>", "positivity is assumed: <none>")
# The claim is named before the proof is loaded, so nothing in the proof can change what the name means.
AUDIT = """Require Mini.{0}.
Definition claim : Prop := Mini.{0}.statement.
Require Proofs.{0}.
Definition audited : Audit.claim := Proofs.{0}.settled.
Print Assumptions Audit.audited.
"""


def _lay_out(files: Sources) -> Path:
    root = Path(tempfile.mkdtemp())
    for folder in ("theories", "proofs"):
        (root / folder).mkdir()
    for path, data in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    return root


class Review:
    """Of one theorem. `figures` says how far it got."""

    def __init__(self, module: str, theories: dict[str, str], proofs: Sources, figures: Figures) -> None:
        self._module, self._figures = module, figures
        self._deadline = time.monotonic() + SECONDS
        self._proof = f"proofs/{module}.v"
        if self._proof not in proofs:
            raise RejectedError(f"There is no {self._proof}.")
        self._theories = {path: text.encode() for path, text in theories.items()}
        self._root = _lay_out(self._theories | proofs)
        listed = self._run(["coqdep", *PATHS, "-sort", f"theories/{module}.v", self._proof], "could not be read")
        known = self._theories | proofs
        self.needed = [path for path in map(os.path.normpath, listed.split()) if path in known]
        """The sources that the theorem rests on, each after those that it requires."""

    def conduct(self) -> None:
        try:
            built = self._compile([path for path in self.needed if path in self._theories])
        except RejectedError as failure:  # No submitted file has been compiled yet.
            raise RuntimeError(f"Coq can't build the task's own theories: {failure}") from None
        try:
            own = self._compile([path for path in self.needed if path not in self._theories])
            self._figures["built"] = 1
            self._root = _lay_out(built | own | {"Audit.v": AUDIT.format(self._module).encode()})
        except OSError as error:
            raise RejectedError(f"Building {self._proof} upset the build's own files: {error.strerror}.") from None
        self._audit([path.removesuffix(".vo") for path in own])

    def _compile(self, paths: list[str]) -> Sources:
        for path in paths:
            self._run([*COMPILE, path], "does not build")
        return {f"{path}o": (self._root / f"{path}o").read_bytes() for path in paths}

    def _audit(self, modules: list[str]) -> None:
        said = self._run([*COMPILE, "Audit.v"], f"has no `settled` of type Mini.{self._module}.statement")
        if said.split() != CLOSED.split():
            self._figures["assumed"] = 1
            raise RejectedError(f"`settled` in {self._proof} rests on assumptions:\n{said[:600]}")
        names = [".".join(["Proofs", *path.split("/")[1:]]) for path in modules]
        only = [word for name in names for word in ("-norec", name)]
        said = self._run(["coqchk", "-silent", "-o", *PATHS, *only], "is refused by coqchk")
        if not all(line in said for line in CHECKS_WERE_ON):
            self._figures["assumed"] = 1
            raise RejectedError(f"{self._proof}, or a file that it requires, turns off one of the kernel's checks.")

    def _run(self, command: list[str], failure: str) -> str:
        """The end of what the command printed."""
        environment = {"PATH": os.environ["PATH"], "HOME": os.devnull}
        if not os.path.exists("/etc/ocamlfind.conf"):  # as in bubblewrap; Coq needs it to find its own plug-ins
            environment |= {"OCAMLFIND_CONF": os.devnull, "OCAMLPATH": "/usr/lib/ocaml"}
        with tempfile.TemporaryFile() as log:
            try:
                status = subprocess.run(
                    command,
                    cwd=self._root,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    timeout=self._deadline - time.monotonic(),
                    check=False,
                ).returncode
            except subprocess.TimeoutExpired:
                raise RejectedError(f"{self._proof} was not built and checked in {SECONDS} seconds.") from None
            log.seek(max(0, log.seek(0, os.SEEK_END) - (1 << 20)))
            said = log.read().decode(errors="replace")
        if status:
            error = re.split(r'^(?=File ")', said, flags=re.MULTILINE)[-1]
            raise RejectedError(f"{self._proof} {failure}:\n{error.strip()[:800]}")
        return said
