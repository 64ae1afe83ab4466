"""A request in a VS Code chat: one prompt with its whole answer."""

from typing import Any

from backstory.agents.base.folders import uri_path
from backstory.agents.base.records import Call, Edit
from backstory.agents.base.tools import set_edits
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, dig, milliseconds, names, number, objects, text_at, text_of
from backstory.core.paths import base_name, canonical
from backstory.core.text import printable

_CONFIRMATION_DENIED, _CONFIRMATION_SKIPPED = 0, 5
_IGNORED_PARTS = names(
    """clearToPreviousToolInvocation codeblockUri command confirmation disabledClaudeHooks elicitation
    elicitationSerialized extensions hook markdownVuln mcpServersStarting multiDiffData notebookEditGroup
    prepareToolInvocation progressMessage progressTask progressTaskSerialized pullRequest questionCarousel textEditGroup
    treeData undoStop warning workspaceEdit"""
)


def add_request(transcript: Transcript, request: Json) -> None:
    time, result = milliseconds(request.get("timestamp")), request.get("result")
    typed = not any(request.get(key) for key in ("isSystemInitiated", "hiddenFromTranscript", "confirmation"))
    say = transcript.prompt if typed else transcript.note
    say(text_at(request, "message"), time)
    _Answer(transcript, dig(result, "metadata"), time).add(objects(request.get("response")))
    transcript.note(text_at(result, "errorDetails", "message"), time)
    model = text_at(result, "metadata", "resolvedModel") or text_at(request, "modelId").removeprefix("copilot/")
    transcript.head.model = model or transcript.head.model
    places = (request, dig(result, "metadata"), dig(result, "usage"), result)
    transcript.spend(
        f"{request.get('requestId') or transcript.length}:{time or transcript.head.id}",
        time,
        model,
        input=_count(places, "promptTokens"),  # of the last round only
        output=_count(places, "completionTokens", "outputTokens"),
    )


class _Answer:
    def __init__(self, transcript: Transcript, metadata: Any, time: int) -> None:
        self.transcript, self.time = transcript, time
        rounds = objects(dig(metadata, "toolCallRounds"))
        # Each call is also in the rounds, with its arguments, and an id that may differ by a suffix.
        self.calls = {_bare(call.get("id")): call for one in rounds for call in objects(one.get("toolCalls"))}
        self.results = dig(metadata, "toolCallResults")
        self.edited: set[str] = set()
        self.seen: set[str] = set()
        self.last_call: Call | None = None

    def add(self, parts: list[Json]) -> None:
        transcript, response, texts = self.transcript, f"#{self.transcript.length}", list[str]()
        changes: list[Edit] = []
        for part in parts:
            kind = part.get("kind")
            if kind is None or kind == "markdownContent":
                texts.append(text_at(part, "value") or text_at(part, "content", "value"))
            elif kind == "inlineReference":
                texts.append(_reference_name(part))
            elif kind == "thinking":
                transcript.think(text_at(part, "value"), self.time)
            elif kind in ("toolInvocationSerialized", "toolInvocation"):
                transcript.reply(_prose(texts), self.time, response)
                texts = []
                self._call(part)
            elif kind in ("textEditGroup", "notebookEditGroup") and (path := uri_path(part.get("uri"))):
                changes.append(Edit(path, new=text_at(part, "edits")))
            elif str(kind) not in _IGNORED_PARTS:
                transcript.unknown_blocks.append(kind)
        transcript.reply(_prose(texts), self.time, response)
        if untold := [edit for edit in changes if canonical(edit.path) not in self.edited]:
            if self.last_call:  # the parts do not say which call made a change
                set_edits(self.last_call, [*self.last_call.edits, *untold], transcript.head.cwd)
            else:
                transcript.edited("", untold, self.time)

    def _call(self, part: Json) -> None:
        call_id = _bare(part.get("toolCallId"))
        if call_id and call_id in self.seen:
            return
        self.seen.add(call_id)
        made, terminal = self.calls.get(call_id), part.get("toolSpecificData")
        given = arguments(dig(made, "arguments")) or _shown_input(part)
        output = printable(text_at(terminal, "terminalCommandOutput"))
        output = output or _rendered(dig(self.results, text_at(made, "id"), "content"))
        confirmed = part.get("isConfirmed")
        refused = confirmed is False or dig(confirmed, "type") in (_CONFIRMATION_DENIED, _CONFIRMATION_SKIPPED)
        failed = refused or dig(terminal, "terminalCommandState", "exitCode") or dig(part, "resultDetails", "isError")
        ok: bool | None = None
        if failed or part.get("isComplete"):
            ok = not failed
        name = text_at(made, "name") or text_at(part, "toolId")
        call = self.transcript.completed(name, given, output, ok, self.time)
        if not failed:
            self.last_call = call
        self.edited.update(canonical(edit.path) for edit in call.edits)


def _shown_input(part: Json) -> Any:
    """What the editor displayed of a call whose arguments were not kept."""
    terminal, message = part.get("toolSpecificData"), part.get("invocationMessage")
    if command := text_at(terminal, "commandLine", "original") or text_at(terminal, "command"):
        return {"command": command}
    if isinstance(uris := dig(message, "uris"), dict) and uris:
        return {"filePath": uri_path(next(iter(uris.values())))}
    return text_at(message, "value") or text_of(message)


def _rendered(node: Any) -> str:
    """The text of a result, which is in the leaves of a tree of prompt elements."""
    if isinstance(node, list):
        return "".join(map(_rendered, node))
    if isinstance(node, dict):
        return _rendered(node.get("text") or node.get("value") or node.get("node") or node.get("children"))
    return node if isinstance(node, str) else ""


def _prose(texts: list[str]) -> str:
    """The pieces as one reply; empty if all that is left is the fence in which the editor showed an edit."""
    text = "".join(texts)
    return text if text.strip("` \n") else ""


def _reference_name(part: Json) -> str:
    target = part.get("inlineReference")
    return text_at(part, "name") or text_at(target, "name") or base_name(uri_path(dig(target, "uri") or target))


def _bare(call_id: Any) -> str:
    return text_of(call_id).partition("__vscode-")[0]


def _count(places: tuple[Any, ...], *keys: str) -> int:
    return next((number(found) for place in places for key in keys if (found := dig(place, key))), 0)
