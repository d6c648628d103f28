"""Splits a shell line into commands, so that text in quotes, comments and heredocs is not taken for one."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

BLANK = re.compile(r"(?:[ \t\r]|\\\n)+|#[^\n]*")
HEREDOC = re.compile(r"""<<-?[ \t]*['"\\]?([\w.-]+)['"]?""")
REDIRECT = re.compile(r"(?:\d?[<>]{1,3}[&|]?|&>>?)(?!\()[ \t]*")
PIPE = re.compile(r"\|(?!\|)&?\s*")
SEPARATOR = re.compile(r"\|\||[;&\n)]")
SUBSHELL = re.compile(r"\(")

SUBSTITUTION = re.compile(r"[$<>]\(|`")
QUOTED_SUBSTITUTION = re.compile(r"\$\(|`")
LITERAL = re.compile(r"""'([^']*)'|\\\n|\\(.)|([^\s;&|()<>])""")
QUOTED_LITERAL = re.compile(r"""\\\n|\\([$`"\\])|(.)""", re.DOTALL)


@dataclass
class Command:
    # Without their quotes, and without redirections.
    words: list[str] = field(default_factory=list)
    # What runs in its subshells and substitutions.
    nested: list[list[Command]] = field(default_factory=list)
    piped_from: Command | None = None
    heredoc: str = ""


def parse(line: str) -> list[Command]:
    return Parser(line).commands(until=None)


class Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.open_heredocs: list[tuple[str, Command]] = []

    def commands(self, until: str | None) -> list[Command]:
        found = [Command()]
        while self.peek() not in ("", until):
            command = found[-1]
            if self.take(BLANK):
                continue
            if heredoc := self.take(HEREDOC):
                self.open_heredocs.append((heredoc[1], command))
            elif self.take(REDIRECT):
                self.word(command, until)
            elif self.take(PIPE):
                found.append(Command(piped_from=command))
            elif separator := self.take(SEPARATOR):
                if separator[0] == "\n":
                    self.read_heredocs()
                found.append(Command())
            elif self.take(SUBSHELL):
                command.nested.append(self.commands(until=")"))
            else:
                start = self.position
                command.words.append(self.word(command, until))
                self.position = max(self.position, start + 1)
        self.position += 1
        return found

    def word(self, command: Command, until: str | None) -> str:
        parts: list[str] = []
        quoted = False
        while self.peek() and (quoted or self.peek() != until):
            if self.peek() == '"':
                quoted = not quoted
                self.position += 1
            elif opening := self.take(QUOTED_SUBSTITUTION if quoted else SUBSTITUTION):
                command.nested.append(self.commands(until="`" if opening[0] == "`" else ")"))
                parts.append(self.text[opening.start() : self.position])
            elif literal := self.take(QUOTED_LITERAL if quoted else LITERAL):
                parts.extend(literal.groups(""))
            else:
                break
        return "".join(parts)

    def read_heredocs(self) -> None:
        for delimiter, command in self.open_heredocs:
            # With no end in sight it was a shift, as in $((1 << n)).
            if body := self.take(re.compile(rf"((?:.*\n)*?)\t*{re.escape(delimiter)}\r?(?:\n|\Z)")):
                command.heredoc = body[1]
        self.open_heredocs.clear()

    def peek(self) -> str:
        return self.text[self.position : self.position + 1]

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match
