"""Blocks destructive shell commands. Speaks JSON-RPC 2.0 on stdin and stdout, one message a line."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from rules import Place, objection

Json = dict[str, Any]

HANDSHAKE = {
    "protocol_version": 1,
    "extension": {"name": "command-guard", "version": "1.0.0"},
    "registrations": {"hooks": ["tool_call", "user_bash"]},
}


def judge(hook: str, call: Json, workspace: str) -> Json:
    if hook == "user_bash":
        line = call["command"]
    elif hook == "tool_call" and call["tool"] == "bash":
        line = call["arguments"]["command"]
    else:
        return {"action": "continue"}
    try:
        reason = objection(line, Place(call.get("cwd", workspace), workspace, os.path.expanduser("~")))
    except RecursionError:
        reason = "This command is nested too deeply to check."
    return {"action": "block", "reason": reason} if reason else {"action": "continue"}


def main() -> None:
    workspace = ""
    for line in sys.stdin.buffer:
        message = json.loads(line)
        # A notification. Requests are answered at once, so $/cancel never finds one to stop.
        if "id" not in message:
            continue
        method, params = message["method"], message.get("params", {})
        reply: Json
        if method == "initialize":
            workspace = params["workspace"]["root"]
            reply = {"result": HANDSHAKE}
        elif method == "hook":
            reply = {"result": judge(params["hook"], params["input"], workspace)}
        elif method in ("ping", "shutdown"):
            reply = {"result": {}}
        else:
            reply = {"error": {"code": -32601, "message": f"Unknown method {method}"}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
        if method == "shutdown":
            return


if __name__ == "__main__":
    main()
