"""The prose in a transcript: what a person or a model wrote for another to read, and who wrote it.

It is worked out from stored entries, so it also serves sessions whose logs are gone. Agents copy each other's wording
of plans, answers and refusals, so one set of patterns serves them all.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from backstory.agents.base.records import Call, Entry, Role
from backstory.agents.base.tool_names import ToolNames
from backstory.core import shell

Speaker = Literal["user", "agent"]
ProseKind = Literal[
    "prompt",  # also the arguments of a slash command
    "reply",
    "plan",  # the agent's, even where it comes back as a prompt
    "answer",  # to a question that the agent asked with a tool
    "feedback",  # what the user said on declining a call or a plan
    "commit",
    "pull_request",
    "summary",  # of the conversation so far, written when it was compacted
]

_HANDED_PLAN = ("Implement the following plan:", "PLEASE IMPLEMENT THIS PLAN:")  # what a button sends on approval
_AFTER_HANDED_PLAN = re.compile(r"\n+If you need specific details from before exiting plan mode")
_COPIED_TRANSCRIPT = "The following is the Codex agent history"  # for a reviewer of approvals; format 1 stored it
_PLAN_FEEDBACK = "User feedback on this plan:"
_PLAN_IN_REPLY = re.compile(r"<proposed_plan>(.*?)(?:</proposed_plan>|\Z)", re.DOTALL)
_PLAN_ARGUMENT = re.compile(r"^plan: (.*?)(?=^(?:planFilePath|allowedPrompts|todos): |\Z)", re.DOTALL | re.MULTILINE)
_PLAN_IN_RESULT = re.compile(r"^## Approved Plan.*:\n", re.MULTILINE)

_DECLINED = re.compile(
    r"(?:Error: )?(?:The user doesn't want to (?:proceed|take this action)|The user rejected permission"
    r"|(?:\w+ ){0,3}rejected by (?:the )?user|\[Operation Cancelled\])"
)
_FEEDBACK = re.compile(
    r"(?:the user said|with the following feedback):\s*(.*?)(?=\n\nNote: The user's next message|\Z)", re.DOTALL
)
_NO_FEEDBACK = "The user wants to clarify these questions"

_QUOTED_ANSWER = re.compile(
    r'(?<!\S)"(.+?)"="(.*?)"(?=, "|\. You can now| user notes:| selected preview:|\.?\s*\Z)', re.DOTALL
)
_QUESTION = re.compile(r"^(?:questions: )?question: (.+)", re.MULTILINE)
_OPTION = re.compile(r"^(?:options: )?label: (.+)\ndescription: (.+)", re.MULTILINE)
_ANSWER_LIST = re.compile(r'"answers": ?\[(".*?")\]')

_SLASH_COMMAND = re.compile(r"/[\w:.-]+ +(\S+\s.*|[^\x00-\x7f].*)", re.DOTALL)
_SUMMARY_OPENING = re.compile(r"This session is being continued[^\n]*\n+(?:Summary:\n)?")
_SUMMARY_CLOSING = re.compile(r"(?<!\n)\n+(?:If you need specific details from|Please continue the conversation)")
_NOT_SUMMARY = ("<", "!", "/", "[", "{", "Stop hook", "Message Type", "API Error")
_SHORTEST_SUMMARY = 500  # other notes that open with plain words are errors and notices

_PULL_REQUEST_TOOL = "create_pull_request"  # of GitHub's MCP server, after a prefix that differs by agent
_PUBLISHES = re.compile(r"\bcommit\b|\b[pm]r (?:create|edit)\b")
_COMMIT_OPTION = re.compile(r"-[a-z]*m|--message")
_PULL_REQUEST_OPTION = re.compile(r"-[tbd]|--(?:title|body|description)")
_LONG_TEXT = re.compile(r"\$\(cat <<[^\n]*\n(.*)\n\s*\w+\s*\)", re.DOTALL)
_TITLE_ARGUMENT = re.compile(r"^title: (.+)", re.MULTILINE)
_BODY_ARGUMENT = re.compile(r"^body: (.*?)(?=^[a-z_]+: \S+$|^title: |\Z)", re.DOTALL | re.MULTILINE)
TRAILER = re.compile(r"(?m)^(?:[A-Z][a-z]+(?:-[A-Za-z]+)+: .*|[^\w\n]*Generated with .*)$")


class Prose(Struct, frozen=True, gc=False):
    message: int
    time: int
    speaker: Speaker
    kind: ProseKind
    text: str  # unmasked
    question: str = ""  # what an answer answers, in the agent's words
    option: str = ""  # how the agent had described the option that an answer picks
    declined: bool = False  # of a plan: the user turned it down, or sent it back with feedback
    role: Role = "note"  # of its message

    @property
    def in_full(self) -> str:
        """The text, and with an answer also what it takes to understand it."""
        if not self.question:
            return self.text
        answered = f"{self.question} → {self.text}"
        return f"{answered}: {self.option}" if self.option else answered


def prose_in(entries: Iterable[Entry], tools: ToolNames, *, dispatched: bool = False) -> Iterator[Prose]:
    """The prose of these entries, in order. The prompts of a `dispatched` session were written by an agent."""
    for entry in entries:
        for piece in _prose_of(entry, tools, "agent" if dispatched else "user"):
            if piece.text:
                yield piece


def was_declined(call: Call) -> bool:
    """Whether the user refused the call, so that it never ran."""
    return _DECLINED.match(call.output) is not None


def _prose_of(entry: Entry, tools: ToolNames, prompter: Speaker) -> Iterator[Prose]:
    if entry.call:
        yield from _in_call(entry, entry.call, tools)
    elif entry.role == "user":
        yield from _in_prompt(entry, prompter)
    elif entry.role == "assistant":
        for place, text in enumerate(_PLAN_IN_REPLY.split(entry.text)):
            yield _piece(entry, "agent", "plan" if place % 2 else "reply", text)
    elif entry.role == "note":
        yield from _in_note(entry, prompter)


def _piece(entry: Entry, speaker: Speaker, kind: ProseKind, text: str) -> Prose:
    return Prose(entry.number, entry.time, speaker, kind, text.strip(), role=entry.role)


def _in_prompt(entry: Entry, prompter: Speaker) -> Iterator[Prose]:
    if entry.text.startswith(_COPIED_TRANSCRIPT):
        return
    if not entry.text.startswith(_HANDED_PLAN):
        yield _piece(entry, prompter, "prompt", entry.text)
        return
    plan, _, feedback = entry.text.partition(":")[2].partition(_PLAN_FEEDBACK)
    yield _piece(entry, "agent", "plan", _AFTER_HANDED_PLAN.split(plan)[0])
    yield _piece(entry, prompter, "feedback", feedback)


def _in_note(entry: Entry, prompter: Speaker) -> Iterator[Prose]:
    text = entry.text
    if command := _SLASH_COMMAND.match(text):
        yield _piece(entry, prompter, "prompt", command[1])
    elif opening := _SUMMARY_OPENING.match(text):
        yield _piece(entry, "agent", "summary", _SUMMARY_CLOSING.split(text[opening.end() :])[0])
    elif len(text) >= _SHORTEST_SUMMARY and not text.startswith(_NOT_SUMMARY):
        yield _piece(entry, "agent", "summary", text)


def _in_call(entry: Entry, call: Call, tools: ToolNames) -> Iterator[Prose]:
    declined = was_declined(call)
    if tools.action(call.name) == "propose":
        yield replace(_piece(entry, "agent", "plan", _plan(entry.text, call.output)), declined=declined)
    if declined:
        feedback = _FEEDBACK.search(call.output)
        if feedback and not feedback[1].startswith(_NO_FEEDBACK):
            yield _piece(entry, "user", "feedback", feedback[1])
    elif call.ok is False:
        return
    elif call.kind == "question":
        for question, answer in _answers(entry.text, call.output):
            option = _option(entry.text.partition(question)[2], answer)
            yield replace(_piece(entry, "user", "answer", answer), question=question.strip(), option=option)
    elif _may_publish(call.command):
        yield from _in_command(entry, call.command)
    elif call.name.endswith(_PULL_REQUEST_TOOL) and (title := _TITLE_ARGUMENT.search(entry.text)):
        body = _BODY_ARGUMENT.search(entry.text)
        yield _piece(entry, "agent", "pull_request", f"{title[1]}\n\n{TRAILER.sub('', body[1]) if body else ''}")


def opens_pull_request(call: Call) -> bool:
    """Whether a call's pull request is a new one, rather than one that it edits."""
    return " create" in call.command or call.name.endswith(_PULL_REQUEST_TOOL)


def _may_publish(command: str) -> bool:
    has_word = "commit" in command or "r create" in command or "r edit" in command  # far quicker than the pattern
    return has_word and _PUBLISHES.search(command) is not None


def _plan(given: str, output: str) -> str:
    """The plan as it was approved, since the user may have edited it, or else as it was proposed."""
    if approved := _PLAN_IN_RESULT.search(output):
        return output[approved.end() :].strip()
    proposed = _PLAN_ARGUMENT.search(given)
    return proposed[1].strip() if proposed else ""


def _answers(given: str, output: str) -> list[tuple[str, str]]:
    """Each question with its answer. Some agents repeat the questions, and others list the answers in their order."""
    if pairs := _QUOTED_ANSWER.findall(output):
        return pairs
    answers = [listed[1:-1].replace('","', ", ") for listed in _ANSWER_LIST.findall(output)]
    questions = _QUESTION.findall(given)
    return list(zip(questions, answers, strict=True)) if len(questions) == len(answers) else []


def _option(offered: str, label: str) -> str:
    """The description of the option with this label, among those that follow a question."""
    options = _QUESTION.split(offered)[0]
    return next((description for name, description in _OPTION.findall(options) if name == label), "")


def _in_command(entry: Entry, command: str) -> Iterator[Prose]:
    for step in shell.parse(command):
        program, *arguments = step.words
        if program == "git" and "commit" in arguments[:5]:
            yield _piece(entry, "agent", "commit", _message(step, _COMMIT_OPTION))
        elif (
            program in ("gh", "glab") and arguments[:1] in (["pr"], ["mr"]) and arguments[1:2] in (["create"], ["edit"])
        ):
            yield _piece(entry, "agent", "pull_request", _message(step, _PULL_REQUEST_OPTION))


def _message(step: shell.Step, option: re.Pattern[str]) -> str:
    """The values of a step's text options, and any text piped into it, as paragraphs without trailers."""
    paragraphs = []
    for before, word, written in zip(step.words, step.words[1:], step.written[1:], strict=False):
        name, equals, attached = word.partition("=")
        long_text = _LONG_TEXT.search(written)
        if long_text and (option.fullmatch(before) or option.fullmatch(written.partition("=")[0])):
            paragraphs.append(long_text[1])
        elif option.fullmatch(before):
            paragraphs.append(written.strip("\"'") if shell.UNKNOWN in word else word)
        elif equals and option.fullmatch(name):
            paragraphs.append(attached.replace(shell.UNKNOWN, ""))
    if step.heredoc:
        paragraphs.append(step.heredoc)
    subject, newline, body = "\n\n".join(paragraphs).strip().partition("\n")
    return subject + newline + TRAILER.sub("", body)
