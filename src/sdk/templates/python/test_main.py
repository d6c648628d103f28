"""Run with: python3 -B -m unittest"""

import json
import sys
import unittest
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any


class ExtensionTest(unittest.TestCase):
    def test_the_guard_blocks_the_forbidden_word_and_nothing_else(self) -> None:
        for command, action in [("echo forbidden", "block"), ("echo fine", "continue")]:
            verdict = ask("hook", hook="tool_call", input={"tool": "bash", "arguments": {"command": command}})
            self.assertEqual(verdict["action"], action)

    def test_hello_greets_by_name(self) -> None:
        result = ask("tool/execute", call_id="1", tool="hello", arguments={"name": "Berth"})
        self.assertEqual(result["content"], "Hello, Berth!")

    def test_greet_takes_the_name_that_is_typed_after_it(self) -> None:
        result = ask("command/execute", command="greet", arguments={"text": "Berth"})
        self.assertEqual(result["content"], "Hello, Berth!")


def ask(method: str, **params: object) -> Any:
    """Starts the extension and makes one request of it, as a Berth with no user interface would."""
    folder = Path(__file__).parent
    with Popen([sys.executable, "-B", "main.py"], cwd=folder, stdin=PIPE, stdout=PIPE, text=True) as child:

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=child.stdin, flush=True)

        start = {
            "protocol_version": 1,
            "workspace": {"root": str(folder), "trusted": True},
            "mode": "headless",
        }
        send(id="start", method="initialize", params=start)
        for message in map(json.loads, child.stdout or []):
            if message.get("id") == "start":
                send(id="test", method=method, params=params)
            elif message.get("id") == "test":
                assert "result" in message, message["error"]["message"]
                return message["result"]
            elif "id" in message:
                send(id=message["id"], error={"code": -32001, "message": "Not in a test"})
    raise AssertionError("The extension ended without answering.")
