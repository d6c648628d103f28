"""Saving this file reloads the extension. print writes to its log, and `python3 -B -m unittest` tests it."""

from __future__ import annotations

from typing import Annotated

import berth


# A guard is asked before every tool call. To see it work, ask the agent to run: echo forbidden
@berth.hook("tool_call")
def guard(call: berth.Json) -> berth.Json | None:
    if call["tool"] == "bash" and "forbidden" in call["arguments"]["command"]:
        return berth.block("That word is not allowed in a command.")
    return None


# A tool is for the agent, which knows this one as my-extension.hello.
@berth.tool
def hello(name: Annotated[str, "Who to greet"] = "world") -> str:
    """Greet someone by name."""
    return f"Hello, {name}!"


# A command is for you. Type /my-extension.greet in the chat.
@berth.command
def greet(text: str) -> str:
    """Say hello"""
    name = text or berth.ui.input("What is your name?")
    return f"Hello, {name or 'stranger'}!"


if __name__ == "__main__":
    berth.serve()
