"""A panel in the chat for going through the changed files, and staging those that are right."""

from __future__ import annotations

import berth
from git import Change, Repository

KEYS = {"ArrowUp": "previous", "ArrowDown": "next", "s": "stage or unstage", "q": "close"}
VISIBLE_FILES = 3


class Panel:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.changes = repository.changes()
        self.position = 0

    def press(self, key: str) -> None:
        if key == "s" and self.changes:
            self.repository.toggle(self.changes[self.position])
        self.position += {"ArrowUp": -1, "ArrowDown": 1}.get(key, 0)

    def show(self) -> bool:
        self.changes = self.repository.changes()
        self.position = max(0, min(self.position, len(self.changes) - 1))
        body = (
            self.draw(self.changes) if self.changes else {"kind": "markdown", "text": "Nothing has changed."}
        )
        keys = [{"key": key, "description": does} for key, does in KEYS.items()]
        return berth.ui.widget({"kind": "widget", "widget_id": "stage", "body": body, "keybindings": keys})

    def draw(self, changes: list[Change]) -> berth.Json:
        chosen = changes[self.position]
        patch = self.repository.diff(chosen)
        staged = sum(change.is_staged for change in changes)
        first = max(0, min(self.position - VISIBLE_FILES // 2, len(changes) - VISIBLE_FILES))
        rows = [["▸" * (each is chosen), each.path, each.state] for each in changes[first:][:VISIBLE_FILES]]
        children = [
            {
                "kind": "progress",
                "label": f"{staged} of {len(changes)} staged",
                "value": staged / len(changes),
            },
            {"kind": "table", "columns": ["", "File", "State"], "rows": rows},
            {"kind": "diff", "patch": patch[patch.find("\n@@") + 1 :]},
        ]
        return {"kind": "stack", "children": children}


panel: Panel | None = None


@berth.command(shortcut="ctrl+alt+s")
def review() -> str | None:
    """Go through the changed files and stage them"""
    global panel
    # git runs programs that a repository's own settings name.
    if not berth.host.trusted:
        return "This runs git, so it needs a trusted folder."
    panel = Panel(Repository(berth.host.workspace))
    return None if panel.show() else "This needs the editor's chat."


@berth.on("widget/key")
def on_key(event: berth.Json) -> None:
    if event["key"] == "q":
        close()
    elif panel:
        try:
            panel.press(event["key"])
            panel.show()
        except RuntimeError as error:
            berth.ui.notify(str(error), "error")


@berth.on("agent_end")
def refresh(_: berth.Json) -> None:
    if panel:
        panel.show()


@berth.on("session_start")
def close(_: object = None) -> None:
    global panel
    if panel:
        berth.ui.widget(None)
    panel = None


if __name__ == "__main__":
    berth.serve()
