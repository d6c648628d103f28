"""What is refused, and why. A rule takes a program's arguments and returns its objection, if it has one."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Callable

from shell import Command, parse

SHELLS = {"sh", "bash", "dash", "ksh", "zsh", "eval", "source", "."}
DOWNLOADERS = {"curl", "wget"}
SYSTEM_FOLDERS = ["/bin", "/boot", "/etc", "/lib", "/opt", "/usr", "/var", "/Applications", "/System"]

# Words that come before the program that really runs: wrappers, keywords, and their options.
PREFIX = re.compile(
    r"sudo|doas|env|command|exec|nice|nohup|time|timeout|xargs"
    r"|if|then|elif|else|while|until|do|[!{]"
    r"|\w+=.*|-.*|[\d.]+[smh]|\d+",
    re.DOTALL,
)


@dataclass(frozen=True)
class Place:
    cwd: str
    workspace: str
    home: str

    def resolve(self, path: str) -> str:
        path = re.sub(r"^(~(?=/|$)|\$HOME\b|\$\{HOME\})", lambda _: self.home, path)
        path = re.sub(r"^(\$PWD\b|\$\{PWD\}|\$\(pwd\))", ".", path)
        return posixpath.normpath(posixpath.join(self.cwd, path)).replace("//", "/")


def objection(line: str, place: Place) -> str | None:
    return next(filter(None, review(parse(line), place)), None)


def review(commands: list[Command], place: Place) -> Iterator[str | None]:
    for command in commands:
        for nested in command.nested:
            yield from review(nested, place)
        program, args = invocation(command)
        if program == "cd":
            place = replace(place, cwd=place.resolve(next(iter(operands(args)), "~")))
        elif program in SHELLS:
            if runs_download(command, args):
                yield "This runs a download that nobody has read. Save it to a file and read it first."
            yield objection(inline_script(command, program, args), place)
        elif rule := RULES.get(program.partition(".")[0]):
            yield rule(args, place)


def rm(args: list[str], place: Place) -> str | None:
    if not has_option(args, "-r", "-R", "--recursive"):
        return None
    precious = {
        "/": "the whole file system",
        place.home: "your home folder",
        place.workspace: "the whole workspace",
        posixpath.join(place.workspace, ".git"): "the repository's history",
        **{folder: "a system folder" for folder in SYSTEM_FOLDERS},
    }
    for target in filter(None, operands(args)):
        # Emptying a folder is as bad as deleting it.
        folder = re.sub(r"/\.?\*$", "", place.resolve(target))
        for path, what in precious.items():
            if f"{path}/".startswith(f"{folder.rstrip('/')}/"):
                return f"Deleting {target} would wipe {what}. Name the files that should go."
    return None


def git(args: list[str], _: Place) -> str | None:
    while args and args[0].startswith("-"):
        args = args[2:] if args[0] in ("-C", "-c", "--git-dir", "--work-tree") else args[1:]
    action, *args = args or [""]
    if has_option(args, "-n", "--dry-run"):
        return None
    forced = has_option(args, "-f", "--force")
    if action == "push" and (forced or "--mirror" in args or any(arg.startswith("+") for arg in args)):
        return "A force push can erase other people's commits. Use --force-with-lease."
    if action == "reset" and "--hard" in args:
        return "git reset --hard throws away uncommitted work. Use git stash, or git reset --keep."
    if action == "clean" and forced:
        return "git clean deletes untracked files for good. List them with -n, then remove them by name."
    return None


def write_disk(args: list[str], _: Place) -> str | None:
    disks = (re.match(r"(?:of=)?(/dev/(?:[hsv]d|xvd|nvme|mmcblk|r?disk).*)", arg) for arg in args)
    return next((f"This would overwrite the disk {disk[1]}." for disk in disks if disk), None)


RULES: dict[str, Callable[[list[str], Place], str | None]] = {
    "rm": rm,
    "git": git,
    "dd": write_disk,
    "mkfs": write_disk,
}


def runs_download(shell: Command, args: list[str]) -> bool:
    script = next(iter(operands(args)), "")
    sources: list[Command] = []
    if script.startswith(("$(", "<(", "`")):
        sources = [command for nested in shell.nested for command in nested]
    elif not script or has_option(args, "-s"):
        while shell.piped_from:
            shell = shell.piped_from
            sources.append(shell)
    return any(invocation(source)[0] in DOWNLOADERS for source in sources)


def inline_script(shell: Command, program: str, args: list[str]) -> str:
    if program == "eval":
        return " ".join(args)
    for index, arg in enumerate(args[:-1]):
        if has_option([arg], "-c"):
            return args[index + 1]
    return shell.heredoc


def invocation(command: Command) -> tuple[str, list[str]]:
    """The program and its arguments, less whatever comes before it, such as `sudo -u root`."""
    words = iter(command.words)
    for word in words:
        if word in ("-u", "-g"):
            next(words, None)
        elif not PREFIX.fullmatch(word.removeprefix("/usr/bin/")):
            return posixpath.basename(word), list(words)
    return "", []


def has_option(args: list[str], *names: str) -> bool:
    """Also finds a short option in a bundle, such as `-r` in `-fr`."""
    options = args[: args.index("--")] if "--" in args else args
    bundled = [f"-{letter}" for arg in options if re.fullmatch(r"-[A-Za-z]+", arg) for letter in arg[1:]]
    return any(option in names for option in options + bundled)


def operands(args: list[str]) -> list[str]:
    return [arg for arg in args if not arg.startswith("-")]
