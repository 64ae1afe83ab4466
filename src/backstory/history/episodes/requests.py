"""What a prompt asks for, told from its wording in English or Chinese."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from backstory.agents.base.conventions import is_work_command, without_attachments
from backstory.agents.base.prose import Prose
from backstory.agents.base.records import Entry
from backstory.core.patterns import lazy_pattern
from backstory.core.query import STOP_WORDS
from backstory.core.text import one_line
from backstory.history.episodes.wording import HAN, joined, masked, prose_lines, sentences, topic_words, unmarked

GOAL_CHARS = 120
QUOTE_CHARS = 600
_TASK_CHARS = 1000

Kind = Literal[
    "work",  # names something to do, or to explain
    "reaction",  # makes sense only after the turn before it: a correction, a complaint, pasted output
    "undo",
    "chore",  # an approval, or the routine around any work: commit, lint, open a pull request
]

_FILLER = """back resume sorry again ahead all already alright anything awesome both cheers continue cool correct done
else everything exactly exit fine first get go going good got great hello hey hi hmm just keep kindly last lets let
lgtm like ll look looks lot makes make maybe more need needs next nice no nope not now off ok okay one option out over
perfect please pls plz proceed quit re really right same see sense sounds start stuff sure take thank thanks thing
things think thx too try up use ve want way well works yea yeah yep yes yet yup"""
_ROUTINE = """finalize verify add address amend apply auto branch branches build change changes check checkout checks
ci clean cleanup code comment comments commit commits committed conflict conflicts create current diff draft execute
feedback fix fixes fmt force format formatting git gh implement implementation issue issues latest lint linter linting
main master meaningful merge merged message new open origin plan pr prs pull push pushed quick rebase remote repo
request rerun resolve review run separate ship simplify split squash stage staged state status step steps task tasks
test tests typecheck update work"""
_NO_TOPIC = frozenset([*STOP_WORDS, *_FILLER.split(), *_ROUTINE.split()])
_NO_TOPIC_IN_CHINESE = lazy_pattern(
    "[继繼][续續]|可以|[没沒][问問][题題]|[谢謝]+|同意|确认|確認|[开開]始|[执執]行|提交|推送|合[并併]|分支|格式化"
    "|[测測][试試]"
    "|代[码碼]|程式[码碼]|修改|改[动動]|[变變]更|修[复復正]|[检檢]查|[审審]查|[实實][现現作施]|[计計][划畫劃]|方案"
    "|一下|然[后後]"
    "|[帮幫][我忙]|麻[烦煩]|[这這那][个個些样樣]|目前|[当當]前|[现現]在|全部|所有|直接|按照?|[远遠][程端]|[创創]建"
    "|建立|下一步"
    "|[好的了吧嗯啊哦呢吗嗎请請先再就都也把做跑对對是行并並和你我来來去看到第一二三个個]"
)
_WORD = lazy_pattern(rf"[^\W\d_{HAN}][^\W{HAN}]+")
_NOT_PROSE = lazy_pattern(r"[\d_]|[^\w ，。]")
_HAN = lazy_pattern(f"[{HAN}]")

_PLEASANTRY = lazy_pattern(
    r"(?i)^(?:(?:ok(?:ay)?|yes|yeah|yep|so|now|next|and|then|also|great|good|cool|nice|thanks|alright|maybe"
    r"|(?:hi|hey|hello)(?: there(?! (?:is|are|was|were)\b|['’]))?"
    r"|please|pls|just|(?:can|could|would|will) (?:you|we|u)|let['’]?s|help me(?: to)?|go ahead and"
    r"|i(?:['’]d| would) like (?:you )?to|i (?:want|need) (?:you )?to|we (?:need to|should))\b(?![-/])[\s,.!]*"
    r"|(?:好的?[，,]|[请請](?!求)你?|麻[烦煩]你?|你?可以[帮幫]我|你?[帮幫][我忙]|我想要?|接下[来來]|另外"
    r"|你先)[\s，,]*)+"
)
_REACTS = lazy_pattern(
    r"(?i)\W*(?:(?:no|nope|not|don['’]?t|do not|never|but|still|wait|stop|actually|hmm+|instead|rather|only|also|and"
    r"|same"
    r"|yes|yeah|yep|y|sure|agreed|it|it['’]?s|that|that['’]?s|they|those|should|skip|keep|i meant?|i said|why did you"
    r"|you (?:didn['’]?t|did not|forgot|missed|should))\b(?![-/])|this (?:is|was|does|did|one|should|still)|\d+[.):]"
    r"|不[对對是要用行]|[别別]|[还還][是有]|仍然|依然|但是?|可是|等等|[对對][，,]|是的|我是[说說]|改成|[这這][样樣]"
    r"|先?只)"
    r"|.{0,80}(?:\b(?:still (?:fail|not|does|get|see|broken|the same)\w*|as well|accordingly)|[还還]是[不没沒会會有]"
    r"|就好)"
)
_POINTS_BACK = lazy_pattern(
    r"(?i)\b(?:it|this|that|them|these|those|again|above)\b|[这這那][个個些样樣]|上面|[刚剛][才剛刚]"
)
_UNDO = lazy_pattern(
    r"(?i)(?:^|[,.;:!?—-]\s*|\b(?:please|pls|just|you|we|let['’]?s|and|so|then|ok|okay|no|now|actually|should|better) )"
    r"(?:revert|undo|roll ?back|back out|(?:roll|put|change|switch|take) (?:it|that|this|them|everything) back"
    r"|go back to (?:the |how |what )|(?:discard|scrap|throw away) (?:it|that|this|all|everything|th\w+ changes?))"
    r"\b(?! (?:button|stack|history|feature|support|command|is|does|doesn|should|fails|logic|script)\b)"
    r"|(?<![不别別要需用持加现現])(?:撤[销銷回]|[还還]原|回[滚滾退]|改回|恢[复復](?:原|到|成))(?!功能|按[钮鈕]"
    r"|[逻邏][辑輯]|机制|機制|操作)"
)
_ASKS = lazy_pattern(
    r"(?i)(?:whats?|why|how|where|when|which|who|is|are|does|did|do (?:we|you|i)|should|would|isn|aren)\b"
    r"|.*(?:[为為]什[么麼]|是什[么麼]|怎[么麼]|如何|是否)"
)
_INSTRUCTS = lazy_pattern(
    r"(?i)(?:add|allow|build|bump|change|convert|create|debug|delete|design|disable|document|drop|enable|ensure|expose"
    r"|extract|find|fix|handle|implement|improve|integrate|investigate|make|migrate|move|optimi[sz]e|port|reduce"
    r"|refactor"
    r"|release|remove|rename|replace|rewrite|set up|show|simplify|speed up|split|support|switch|update|upgrade|write) "
    r"|[把将將给給为為]|新增|添加|增加|加[上入一个個]|修[复復改正]|[实實][现現作]|重[构構写寫]|[优優]化|移除|[删刪]除"
    r"|更新|支[持援]"
)
_OPENS_WITH_CHORE = lazy_pattern(
    r"(?i)(?:git |gh )|(?:commit|push|pull|rebase|amend|squash)\b(?! (?:hook|notif|request|message))"
    r"|(?:create|open|make|raise|do) (?:a|the) (?:new |draft )?(?:pr|pull request|commit)\b|提交(?:一下|代|并|並|到)"
    r"|推送到"
)
_CONSTRAINS = lazy_pattern(
    r"(?i)\b(?:never|always|must|shouldn['’]?t|should (?:not|only|have no)|no need|rather (?:not|than)|prefer"
    r"|instead of"
    r"|without|only (?:if|when|the|use|do)|after each|make sure)\b"
    r"|(?<!\bi )\b(?:don['’]?t|do not)\b(?! (?:know|see|think))"
    r"|^(?:only|keep|use|no) |不要|不能|不用|不准|[别別][用改动動加]|必[须須]|一定要|只[要用能需做改]|就好|保持|一律"
    r"|每次"
)
_PROMPT_LINE = lazy_pattern(
    r"[❯➜%] |\$|\w+=\S|\S+@\S+ |\[|\{|at \S+[:(]|File \"|\d+[-:/]\d+|--?\w|\w+: ?(?:error|warning)\b"
)
_PLAN_TITLE = lazy_pattern(r"(?i)^(?:(?:implementation )?plan|(?:[实實][施作现現])?[计計][划畫劃])\s*[:：—–-]\s*")
_PURPOSE = lazy_pattern(
    r"(?i)#+ (?:context|summary|goals?|problem|overview|background|背景|目[标標的]|[问問][题題]|概述)"
)
_HEADING_OF_ANY_PLAN = lazy_pattern(r"(?i)(?:implementation )?(?:plan|tasks?|steps|instructions|requirements)\W*")
_DOCUMENT = lazy_pattern(r"@?(?:\S*[/\\])?[\d_-]*(?P<name>[^\s/\\]+?)(?:\.\w{1,4})?")  # without its folders and date
_FOLDERS = lazy_pattern(r"(?<!\S)@?[~.\w-]*/(?:[\w.-]+/){2,}(?=\w)")
_SHIPS = lazy_pattern(r"(?i)\bcommit (?:\w+ ){0,3}(?:and|&|then) push\b")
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

    @property
    def topic(self) -> set[str]:
        return topic_words(" ".join(word for word in self.text.split() if word.lower() not in _NO_TOPIC))


def request_in(entry: Entry, prose: list[Prose]) -> Request | None:
    """What the user asks for in this entry, if it is a prompt or a command that sets the agent to work."""
    if is_work_command(entry):
        name, argument = masked(f"{entry.text} ").replace("\n", " \n", 1).split(" ", 1)
        return _command_request(name.removeprefix("/"), argument.strip(), entry.number)
    if entry.role != "user" or not prose:
        return None
    typed = masked(without_attachments(prose[0].text))
    return _plan(typed, entry.number) or _request(typed, entry.number)


def task_in(prompt: str) -> Request | None:
    """The masked start of a prompt that names a subject. An approval, a chore or a few words of reaction has none."""
    typed = re.sub(r"https?://\S+", "", masked(without_attachments(prompt))).strip()[:_TASK_CHARS]
    if re.match(r"/[\w:-]+(?:\s|$)", typed):  # a slash command's name is no subject
        typed = "".join(typed.split(maxsplit=1)[1:])
    if not typed or typed.startswith("<"):  # agents send their own notices as prompts, in tags
        return None
    request = _request(typed, 0)
    least = 2 if request.kind == "work" else 4
    return replace(request, text=typed) if request.kind != "chore" and _topic_size(typed) >= least else None


def plan_in(prose: list[Prose]) -> Request | None:
    """The plan that the agent proposes in an entry with this prose."""
    for piece in prose:
        if piece.kind == "plan":
            text = masked(piece.text)
            return _plan(text, piece.message) or replace(_request(text, piece.message), is_plan=True)
    return None


def _plan(text: str, message: int) -> Request | None:
    """The goal and purpose of a plan, which is known by a heading on one of its first lines. The text is masked."""
    lines = prose_lines(text)
    heading = next((line for line in lines[:2] if line.startswith("# ")), "")
    if len(lines) < 3 or not heading or _PURPOSE.match(heading) or _HEADING_OF_ANY_PLAN.fullmatch(unmarked(heading)):
        return None
    goal = one_line(_PLAN_TITLE.sub("", unmarked(heading)), GOAL_CHARS)
    body = lines[lines.index(heading) + 1 :]
    start = next((at + 1 for at, line in enumerate(body) if _PURPOSE.match(line)), 0)
    end = next((at for at, line in enumerate(body) if start and at > start and line.startswith("## ")), len(body))
    purpose = joined([unmarked(line) for line in body[start:end]], QUOTE_CHARS)
    return Request(message, "work", purpose or goal, goal, is_clear=True, is_plan=True)


def _command_request(name: str, argument: str, message: int) -> Request:
    """A slash command. A sentence after it is the request; else its name and its document say the most."""
    if _topic_size(_ADDRESS.sub("", argument)) >= 3:
        return _request(argument, message)
    line = one_line(f"/{name} {argument}", QUOTE_CHARS)
    verb = re.sub(r"[-_]", " ", name.rpartition(":")[2])
    if (document := _DOCUMENT.fullmatch(argument)) and _topic_size(document["name"]) >= 2:
        goal = f"{verb.capitalize()}: {document['name']}"
        return Request(message, "work", line, one_line(goal, GOAL_CHARS), is_clear=True, is_instruction=True)
    is_chore = not _topic_size(f"{verb} {argument}") or "commit" in verb
    return Request(message, "chore" if is_chore else "work", line, one_line(line, GOAL_CHARS), is_command=True)


def _request(typed: str, message: int) -> Request:
    lines = prose_lines(typed)
    said = [sentence for line in lines if not is_output(line) for sentence in sentences(line)][:40]
    if not said:  # all of it was pasted
        text = one_line(typed.replace("```", " "), QUOTE_CHARS)
        return Request(
            message, "reaction" if len(text) > 20 else "chore", text, one_line(text, GOAL_CHARS), is_pasted=True
        )
    text = joined(said, QUOTE_CHARS)
    start = next((at for at, sentence in enumerate(said) if _topic_size(sentence)), 0)
    first = _without_pleasantries(said[start])
    goal = first if _topic_size(first) >= 3 or start + 1 == len(said) else f"{first} {said[start + 1]}"
    goal = _FOLDERS.sub("…/", goal)
    kind = _kind(text, opens_with_output=is_output(lines[0]))
    is_question, instructs = _ASKS.match(first) is not None, _INSTRUCTS.match(first) is not None
    # A statement that opens a long prompt is mostly background, and the request comes after it.
    is_clear = kind == "work" and (instructs or is_question or len(said) <= 2) and _is_clear(goal)
    return Request(message, kind, text, one_line(goal, GOAL_CHARS), is_clear, is_question, instructs)


def _without_pleasantries(sentence: str) -> str:
    rest = _PLEASANTRY.sub("", sentence)
    if rest == sentence or not rest:
        return sentence
    if not _ASKS.match(rest):
        rest = rest.rstrip("?？ ")
    return rest[0].upper() + rest[1:] if re.match("[a-z]+ ", rest) else rest


def _kind(text: str, *, opens_with_output: bool) -> Kind:
    size = _topic_size(text)
    if _UNDO.search(text[:240]):
        return "undo"
    if is_routine(text):
        return "chore"
    points_back = size <= 3 and _POINTS_BACK.search(text)
    hands_in = _SHIPS.search(text) and not _INSTRUCTS.match(text)
    if opens_with_output or _REACTS.match(text) or points_back or hands_in:
        return "reaction"
    return "work"


def constraints_in(said: str) -> list[str]:
    """The sentences in which the user says how the work must or must not be done."""
    parts = [part for sentence in sentences(said) for part in sentence.split("; ")]
    return [part for part in parts if _CONSTRAINS.search(part) and not _ASKS.match(part) and not is_routine(part)]


def is_routine(text: str) -> bool:
    """Whether it only approves, or asks for what follows any piece of work."""
    size = _topic_size(text)
    return not size or (size <= 3 and _OPENS_WITH_CHORE.match(_PLEASANTRY.sub("", text)) is not None)


def _is_clear(goal: str) -> bool:
    """Whether a line names its subject early enough to be a title, and does not just point at one."""
    opening = _ADDRESS.sub("", goal[:80])
    points = re.match(r"(?i)(?:(?:take|have) a )?look\b|review\b|check\b|read\b|this\b|@|看", goal)
    width = len(goal) + len(_HAN.findall(goal))
    return width <= GOAL_CHARS and _topic_size(opening) >= (4 if points else 2)


def _topic_size(text: str) -> int:
    """About how many words say what the text is about."""
    named = sum(word not in _NO_TOPIC for word in _WORD.findall(text.lower()))
    if text.isascii():
        return named
    return named + (len(_HAN.findall(_NO_TOPIC_IN_CHINESE.sub("", text))) + 1) // 2


def is_output(line: str) -> bool:
    """Whether a line was pasted from a terminal or a log."""
    if _PROMPT_LINE.match(line) or _ADDRESS.fullmatch(line):
        return True
    start = line[:200]
    return len(start) > 20 and len(_NOT_PROSE.findall(start)) > 0.4 * len(start)
