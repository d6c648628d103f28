"""The few things that the panel asks of git."""

from __future__ import annotations

import os
import subprocess
from typing import NamedTuple


class Change(NamedTuple):
    path: str
    in_index: str
    in_tree: str

    @property
    def is_staged(self) -> bool:
        return self.in_tree == " "

    @property
    def state(self) -> str:
        if self.is_staged:
            return "staged"
        return {"?": "new", " ": "not staged"}.get(self.in_index, "partly staged")


class Repository:
    def __init__(self, folder: str) -> None:
        self.root = folder
        self.root = self._git("rev-parse", "--show-toplevel").rstrip("\n")

    def changes(self) -> list[Change]:
        """Leaves out conflicts, since staging one would mark it as resolved."""
        lines = self._git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all").split("\0")
        settled = [line for line in lines if line and "U" not in line[:2] and line[:2] not in ("AA", "DD")]
        return sorted(Change(line[3:], line[0], line[1]) for line in settled)

    def diff(self, change: Change) -> str:
        """What staging the file would add, or unstaging it would take back."""
        diff = ["diff", "--no-color", "--no-ext-diff"]
        if change.in_tree == "?":
            return self._git(*diff, "--no-index", "--", os.devnull, change.path, differs_is_fine=True)
        return self._git(*diff, *(["--cached"] if change.is_staged else []), "--", change.path)

    def toggle(self, change: Change) -> None:
        self._git("reset" if change.is_staged else "add", "--", change.path)

    def _git(self, *args: str, differs_is_fine: bool = False) -> str:
        done = subprocess.run(["git", "--literal-pathspecs", *args], cwd=self.root, capture_output=True)
        if done.returncode not in (0, int(differs_is_fine)):
            raise RuntimeError(os.fsdecode(done.stderr).strip())
        return os.fsdecode(done.stdout)
