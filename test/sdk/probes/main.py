"""Uses all of the library. main.mjs does the same, and one suite runs against both."""

import subprocess
import sys
import threading
import time
from typing import Annotated, Literal, Optional

import berth

print("stray at start")
colour = berth.flag("colour", "plain")


@berth.tool
def echo(
    text: Annotated[str, "What to say"],
    times: int = 1,
    tags: Optional[list[str]] = None,
    tone: Literal["soft", "loud"] = "soft",
):
    """Echoes."""
    return text * times


@berth.tool
def noisy():
    print('{"jsonrpc":"2.0","method":"ui/request","id":99,"params":{"kind":"notify","message":"forged"}}')
    subprocess.run([sys.executable, "-c", "import sys; sys.stdin.read(); print(end='half a line')"])
    return "intact"


@berth.tool
async def fail():
    raise RuntimeError("It went wrong.")


@berth.tool
def slow():
    try:
        berth.progress("halfway", 0.5)
        berth.sleep(600)
    finally:
        berth.kv.set("cleaned", True)


@berth.tool
def about():
    return {"root": berth.host.workspace, "colour": colour()}


@berth.tool
def store():
    berth.kv.set("a/1", {"n": 0})
    berth.kv.set("a/2", False)
    berth.kv.set("a/3", 1)
    berth.kv.delete("a/3")
    return [berth.kv.keys("a/"), [berth.kv.get(key, "none") for key in ("a/1", "a/2", "a/3")]]


@berth.tool
def ask():
    ui = berth.ui
    return [
        ui.confirm("Sure?"),
        ui.select("Which?", "ab"),
        ui.input("Name?", "Ann"),
        ui.notify("Done", "warn"),
    ]


@berth.tool(name="run")
def run_echo(word: str):
    try:
        return berth.exec("echo", [word]).stdout
    except berth.BerthError as error:
        return f"refused {error.code}"


@berth.tool
def chat():
    berth.session.say("Said")
    berth.session.append({"tag": "score", "points": 3})
    berth.ui.title("Titled")
    berth.ui.widget({"kind": "markdown", "text": "Drawn"})
    berth.session.set_model("probe-models/small")
    return [berth.session.set_tools(["read"]), berth.session.state()["model"]]


@berth.tool
def grow():
    berth.tool(name="late")(lambda: "here")


@berth.tool
def publish():
    berth.bus.publish("ping", {"n": 1})


berth.renderer("score", {"kind": "markdown", "text": "{{points}} points"})


@berth.command(shortcut="ctrl+g", complete=lambda typed: [f"{typed}1", {"value": "b", "description": "B"}])
def greet(text, to=None):
    """Greets."""
    return f"{text}|{to}"


@berth.command
def prompt(text):
    berth.session.prompt(text)


@berth.hook("tool_call")
def first(call):
    text = call["arguments"].get("text")
    if text == "throw":
        raise TypeError("Oops")
    patched = berth.modify(arguments={"text": "patched"})
    return {"veto": berth.block("Not that."), "false": False, "patch": patched}.get(text)


@berth.hook("tool_call")
async def second(call):
    text = call["arguments"].get("text")
    if text == "patched":
        return berth.modify(arguments={"text": "patched twice"})
    if text == "exec":
        berth.exec("echo", ["refuse"])


berth.hook("user_bash")(lambda call: berth.block("No.") if "refuse" in call["command"] else None)


@berth.on("turn_start")
def count(event):
    if event["n"] == 2:
        raise RuntimeError("A listener failed")
    berth.kv.set("seen", [*berth.kv.get("seen", []), event["n"]])


@berth.on("session_shutdown")
def leave(event):
    time.sleep(0.05)
    berth.kv.set("left", event["reason"])


berth.bus.subscribe("ping")(lambda payload, sender: berth.kv.set("heard", [payload, sender]))

credentials = {"access_token": "none", "refresh_token": "again"}


def sign_in(token):
    credentials["access_token"] = token
    return credentials


@berth.provider(
    "probe-models", [{"id": "small"}], lambda: sign_in("first"), lambda given: sign_in(f"from {given}")
)
def complete(request):
    last = request["messages"][-1]
    if last["role"] == "user":
        yield {"reasoning": "Hmm"}
        yield {"tool_call": {"id": "c1", "name": "probe__echo", "arguments": {"text": last["content"]}}}
    else:
        yield from [last["content"], " with ", credentials["access_token"]]
    yield {"usage": {"prompt_tokens": 7, "completion_tokens": 2}}


threading.Thread(target=time.sleep, args=(600,)).start()
berth.serve()
