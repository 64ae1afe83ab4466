"""What a prompt asks for, told from its wording in English or Chinese."""

import re
from itertools import dropwhile
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from backstory.agents.base.conventions import is_work_command, without_attachments
from backstory.agents.base.prose import Prose
from backstory.agents.base.records import Entry
from backstory.core.patterns import lazy_pattern
from backstory.core.text import one_line
from backstory.history.episodes import cues
from backstory.history.episodes.wording import HAN, joined, masked, prose_lines, sentences, topic_words, unmarked

GOAL_CHARS = 120
QUOTE_CHARS = 600
_TASK_CHARS = 1000
_TITLE_WIDTH = 80  # what a list shows of a goal
_OPENING_SENTENCES = 8  # a request that comes later is a detail of the first

Kind = Literal[
    "work",  # names something to do, or to explain
    "reaction",  # makes sense only after the turn before it: a correction, a complaint, pasted output
    "undo",
    "chore",  # an approval, or the routine around any work: commit, lint, open a pull request
]

_WORD = lazy_pattern(rf"[^\W\d_{HAN}][^\W{HAN}]+")
_NOT_PROSE = lazy_pattern(r"[\d_]|[^\w ，。]")
_HAN = lazy_pattern(f"[{HAN}]")

_PROMPT_LINE = lazy_pattern(
    r"[❯➜%] |\$|\w+=\S|\S+@\S+ |\[|\{|at \S+[:(]|File \"|\d+[-:/]\d+|--?\w|\w+: ?(?:error|warning)\b"
)
_DOCUMENT = lazy_pattern(
    r"(?=\S*[./\\]\w|[!-~]+$)@?(?:\S*[/\\])?[\d_-]*(?P<name>[^\s/\\]+?)(?:\.\w{1,4})?[.…,]*(?:\s|$)"
)  # without its folders and date
_FOLDERS = lazy_pattern(r"(?<!\S)(?=\S{30})@?[~.\w-]*/(?:[\w.-]+/)+(?=\w)")
_TICKET = lazy_pattern(r"https?://\S+/(?:issues|pull|merge_requests)/(\d+)[\w/#-]*")
_RUNS_ON = lazy_pattern(r"(?<=\d) (?=I(?:['’]d| would| want| need) )")  # after a link, people leave out the full stop
_FIRST_ITEM = lazy_pattern(r"[:：] ?1\.$")  # of a list that follows on the same line
_LINK = lazy_pattern(r"https?://\S+")
_ADDRESS = lazy_pattern(r"https?://\S+|(?<!\S)@?[~./\w-]*/[\w./-]+")


class Request(Struct, frozen=True):
    """A prompt, masked and without what was pasted into it."""

    message: int
    kind: Kind
    text: str
    goal: str  # the same in a line
    is_clear: bool = False  # the goal says by itself what the work is
    is_question: bool = False
    is_instruction: bool = False
    is_plan: bool = False
    is_pasted: bool = False  # it holds no words of the user's own
    is_command: bool = False  # a slash command, with no sentence after it
    is_template: bool = False  # a long one that opens by giving the agent a role, as those that programs send do

    @property
    def names_subject(self) -> bool:
        return not (self.is_command or self.is_template) and topic_size(self.goal[:_TITLE_WIDTH]) >= 4

    @property
    def only_polishes(self) -> bool:
        """Whether it asks for what follows the work: a command such as a review, or handing it in."""
        return self.is_command or (self.kind == "chore" and cues.OPENS_WITH_CHORE.match(self.goal) is not None)

    @property
    def topic(self) -> set[str]:
        return topic_words(" ".join(word for word in self.text.split() if word.lower() not in cues.NO_TOPIC))


def request_in(entry: Entry, prose: list[Prose]) -> Request | None:
    """What the user asks for in this entry, if it is a prompt or a command that sets the agent to work."""
    if is_work_command(entry):
        name, argument = masked(f"{entry.text} ").replace("\n", " \n", 1).split(" ", 1)
        return _command_request(name.removeprefix("/"), argument.strip(), entry.number)
    if entry.role != "user" or not prose:
        return None
    typed = masked(without_attachments(prose[0].text))
    return _plan(typed, entry.number) or typed_request(typed, entry.number)


def task_in(prompt: str) -> Request | None:
    """The masked start of a prompt that names a subject. An approval, a chore or a few words of reaction has none."""
    typed = _LINK.sub("", masked(without_attachments(prompt))).strip()[:_TASK_CHARS]
    if re.match(r"/[\w:-]+(?:\s|$)", typed):  # a slash command's name is no subject
        typed = "".join(typed.split(maxsplit=1)[1:])
    if not typed or typed.startswith("<"):  # agents send their own notices as prompts, in tags
        return None
    request = typed_request(typed, 0)
    least = 2 if request.kind == "work" else 4
    return replace(request, text=typed) if request.kind != "chore" and topic_size(typed) >= least else None


def plan_in(prose: list[Prose]) -> Request | None:
    """The plan that the agent proposes in an entry with this prose."""
    for piece in prose:
        if piece.kind == "plan":
            text = masked(piece.text)
            return _plan(text, piece.message) or replace(typed_request(text, piece.message), is_plan=True)
    return None


def _plan(text: str, message: int) -> Request | None:
    """The goal and purpose of a plan, which is known by a heading on one of its first lines. The text is masked."""
    lines = prose_lines(text)
    heading = next((line for line in lines[:2] if line.startswith("# ")), "")
    is_section = cues.PURPOSE.match(heading) or cues.HEADING_OF_ANY_PLAN.fullmatch(unmarked(heading))
    if len(lines) < 3 or not heading or is_section:
        return None
    goal = one_line(cues.PLAN_LABEL.sub("", unmarked(heading)), GOAL_CHARS)
    body = lines[lines.index(heading) + 1 :]
    start = next((at + 1 for at, line in enumerate(body) if cues.PURPOSE.match(line)), 0)
    end = next((at for at, line in enumerate(body) if start and at > start and line.startswith("## ")), len(body))
    purpose = joined([unmarked(line) for line in body[start:end]], QUOTE_CHARS)
    return Request(message, "work", purpose or goal, goal, is_clear=True, is_plan=True)


def _command_request(name: str, argument: str, message: int) -> Request:
    """A slash command, as its name with the document or the sentence that follows it."""
    line, verb = one_line(f"/{name} {argument}", QUOTE_CHARS), re.sub(r"[-_]", " ", name.rpartition(":")[2])
    document = _DOCUMENT.match(argument)
    if document and topic_size(document["name"]) >= 2:
        goal = f"{verb.capitalize()}: {document['name']}"
        return Request(message, "work", line, one_line(goal, GOAL_CHARS), is_clear=True, is_instruction=True)
    if topic_size(_ADDRESS.sub("", argument)) >= 3:
        request = typed_request(argument, message)
        if request.is_instruction or request.is_question:
            return request
        return replace(request, goal=one_line(f"{verb.capitalize()}: {request.goal}", GOAL_CHARS))
    is_chore = not topic_size(f"{verb} {argument}") or "commit" in verb
    return Request(message, "chore" if is_chore else "work", line, one_line(line, GOAL_CHARS), is_command=True)


def typed_request(typed: str, message: int) -> Request:
    lines = prose_lines(typed)
    said = [sentence for line in lines if not is_output(line) for sentence in sentences(line)][:40]
    if not said:  # all of it was pasted
        text = one_line(typed.replace("```", " "), QUOTE_CHARS)
        return Request(
            message, "reaction" if len(text) > 20 else "chore", text, one_line(text, GOAL_CHARS), is_pasted=True
        )
    text = joined(said, QUOTE_CHARS)
    kind = _kind(text, opens_with_output=is_output(lines[0]))
    opening = [part for sentence in said[:_OPENING_SENTENCES] for part in _RUNS_ON.split(_shortened(sentence))]
    first, *others = list(dropwhile(lambda sentence: not topic_size(sentence), opening)) or opening
    first = _bare(first)
    is_question, instructs = cues.ASKS.match(first) is not None, cues.INSTRUCTS.match(first) is not None
    goal = _main_clause(first) if topic_size(first) >= 3 or not others else f"{first} {others[0]}"
    # A statement that opens a long prompt is mostly background, and the request comes after it.
    is_clear = (instructs or is_question or len(said) <= 2) and _is_clear(goal)
    if topic_size(_ADDRESS.sub("", first)) < 2 and (wish := next(filter(_stands_alone, map(_bare, others)), None)):
        goal, is_clear, instructs = _main_clause(wish), True, True
    is_template = len(typed) > QUOTE_CHARS and cues.GIVES_ROLE.search(typed[:200]) is not None
    is_clear = is_clear and kind == "work" and not is_template
    goal = one_line(_FIRST_ITEM.sub("", goal), GOAL_CHARS)
    return Request(message, kind, text, goal, is_clear, is_question, instructs, is_template=is_template)


def _shortened(sentence: str) -> str:
    """A sentence with links to issues as their numbers, and without the folders of long paths."""
    return _FOLDERS.sub("…/", _TICKET.sub(r"#\1", sentence))


def _bare(sentence: str) -> str:
    """A sentence without the words that only lead up to its request."""
    sentence = _without_pleasantries(sentence)
    rest = cues.LEAD_IN.sub("", sentence)
    return _without_pleasantries(rest) if topic_size(rest) >= 2 else sentence


def _main_clause(sentence: str) -> str:
    """As many of a long sentence's first clauses as a title has room for, if they name the subject."""
    if _width(sentence) <= GOAL_CHARS or cues.OPENS_WITH_CONDITION.match(sentence):
        return sentence
    starts = [sentence[: found.start()] for found in cues.AFTERTHOUGHT.finditer(sentence[: 2 * GOAL_CHARS])]
    fitting = [start for start in starts if _width(start) <= GOAL_CHARS and topic_size(start) >= 3]
    return fitting[-1] if fitting else sentence


def _stands_alone(sentence: str) -> bool:
    """Whether it is an instruction that needs none of the sentences before it."""
    clause = _main_clause(sentence)
    return cues.INSTRUCTS.match(clause) is not None and not cues.POINTS_BACK.search(clause) and _is_clear(clause)


def _without_pleasantries(sentence: str) -> str:
    rest = cues.PLEASANTRY.sub("", sentence)
    if rest == sentence or not rest:
        return sentence
    if not cues.ASKS.match(rest):
        rest = rest.rstrip("?？ ")
    return rest[0].upper() + rest[1:] if re.match("[a-z]+ ", rest) else rest


def _kind(text: str, *, opens_with_output: bool) -> Kind:
    size = topic_size(text)
    if cues.UNDO.search(text[:240]):
        return "undo"
    if is_routine(text):
        return "chore"
    points_back = size <= 3 and cues.POINTS_BACK.search(text)
    hands_in = cues.HANDS_IN.search(text) and not cues.INSTRUCTS.match(text)
    goes_on = any(map(cues.GOES_ON.fullmatch, sentences(text)[1:3]))
    if goes_on or opens_with_output or cues.REACTS.match(text) or points_back or hands_in:
        return "reaction"
    return "work"


def constraints_in(said: str) -> list[str]:
    """The sentences in which the user says how the work must or must not be done."""
    parts = [part for sentence in sentences(said) for part in sentence.split("; ")]
    return [part for part in parts if cues.CONSTRAINS.search(part) and states_a_wish(part)]


def states_a_wish(said: str) -> bool:
    """Whether it may bind later work, unlike a question, a chore, or the stump of a sentence that was cut."""
    is_question = cues.ASKS.match(said) or (said.endswith(("?", "？")) and not cues.PLEASANTRY.match(said))
    is_stump = said.endswith("…") and topic_size(said) < 4
    return not (is_question or is_stump or is_routine(said))


def is_routine(text: str) -> bool:
    """Whether it only approves, or asks for what follows any piece of work."""
    size = topic_size(text)
    return not size or (size <= 3 and cues.OPENS_WITH_CHORE.match(cues.PLEASANTRY.sub("", text)) is not None)


def _is_clear(goal: str) -> bool:
    """Whether a line names its subject early enough to be a title, and does not just point at one."""
    opening = _ADDRESS.sub("", goal[:_TITLE_WIDTH])
    return _width(goal) <= GOAL_CHARS and topic_size(opening) >= (4 if cues.POINTS_AT.match(goal) else 2)


def names_something(text: str) -> bool:
    """Whether it says more than that something was done."""
    return topic_size(_LINK.sub("", cues.DONE_WORDS.sub("", text))) > 0


def _width(text: str) -> int:
    return len(text) + len(_HAN.findall(text))


def topic_size(text: str) -> int:
    """About how many words say what the text is about."""
    named = sum(word not in cues.NO_TOPIC for word in _WORD.findall(text.lower()))
    if text.isascii():
        return named
    return named + (len(_HAN.findall(cues.NO_TOPIC_IN_CHINESE.sub("", text))) + 1) // 2


def is_output(line: str) -> bool:
    """Whether a line was pasted from a terminal or a log."""
    if _PROMPT_LINE.match(line) or _ADDRESS.fullmatch(line):
        return True
    start = line[:200]
    return len(start) > 20 and len(_NOT_PROSE.findall(start)) > 0.4 * len(start)
