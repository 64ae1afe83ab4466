"""Reading the decisions out of a session."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator

from backstory.agents.base.prose import Prose, ProseKind
from backstory.core.patterns import lazy_pattern
from backstory.core.terms import words
from backstory.core.text import one_line
from backstory.history.decisions import cues
from backstory.history.decisions.records import Decision, Kind
from backstory.history.decisions.wording import own_sentences, subject_of, what_was_asked, without_quotations
from backstory.history.episodes.turns import Turn
from backstory.history.episodes.wording import joined, masked, prose_lines, sentences, unmarked

_PROPOSAL_CHARS = 200
_QUOTE_CHARS = 300
_MOST_FILES = 8
_WORDS_IN_ID = 12
_FEWEST_AGENT_WORDS = 5
_STANDS_ALONE = 3  # words of subject

_POINTS_BACK = lazy_pattern(r"(?i)(?<!, )\b(?:it|that(?! (?:is|are)\b)|this|them|these|those)\b|[这這那][个個些样樣]")
_GIVES_REASON = lazy_pattern(r"(?i)(?:because|since|otherwise|it|they|that|we|i)\b|因[为為]|不然|否[则則]")
_RECOMMENDED = lazy_pattern(r"(?i)(?<!\s)\s*[(（](?:recommended|推[荐薦]|建[议議])[)）]")
_REJECTED_SECTION = lazy_pattern(
    r"(?i)#+ .*(?:rejected|alternatives? considered|considered alternatives|why not\b|non-goals|not doing"
    r"|不[采採]用|否[决決]|[舍捨][弃棄])"
)
_DECIDED_SECTION = lazy_pattern(r"(?i)#+ (?:\w+ ){0,2}decisions?\b|#+ .{0,4}[决決][策定]")


def find_decisions(session: str, turns: list[Turn], prose: list[Prose]) -> list[Decision]:
    """Every decision in a session, in order. The turns have their reverts marked."""
    reading = _Reading(session, turns, prose)
    found = {decision.id: decision for decision in reading.decisions()}
    return sorted(found.values(), key=lambda decision: decision.message)


class _Reading:
    def __init__(self, session: str, turns: list[Turn], prose: list[Prose]) -> None:
        self._session, self._turns, self._prose = session, turns, prose
        self._starts = [turn.request.message for turn in turns]
        self._agent_said: list[Prose] = []

    def decisions(self) -> Iterator[Decision]:
        if not self._turns:
            return
        for piece in self._prose:
            at = max(bisect_right(self._starts, piece.message) - 1, 0)
            if piece.speaker == "agent":
                self._agent_said.append(piece)
                if self._is_considered(piece, self._turns[at]):
                    yield from self._by_agent(piece)
            elif piece.kind == "answer":
                yield from self._in_answer(piece)
            else:
                yield from self._by_user(piece, at)

    # The user's word

    def _by_user(self, piece: Prose, at: int) -> Iterator[Decision]:
        recent = " ".join(earlier.text for earlier in self._agent_said[-12:])
        said = own_sentences(piece.text, " ".join(recent.replace("**", "").split()))
        rejection = self._undoing(piece, said, at) or self._objection(piece, said, at)
        if rejection:
            yield rejection
        for place, sentence in enumerate(said):
            kind = _kind_of_statement(sentence)
            if kind == "limit" and len(piece.text) > _QUOTE_CHARS:  # in a long prompt it was mostly pasted
                continue
            if kind == "rule" or (kind and not rejection):
                following = said[place + 1] if place + 1 < len(said) else ""
                gives_reason = _GIVES_REASON.match(following) and not cues.ASKS.search(following)
                reason = following if gives_reason and not _kind_of_statement(following) else ""
                yield self._decision(piece, kind, sentence, sentence, reason=reason)
        if said and not rejection:
            yield from self._picked_option(piece, said)
            yield from self._declined_suggestion(piece, said, self._turns[at])

    def _undoing(self, piece: Prose, said: list[str], at: int) -> Decision | None:
        """The work that this prompt had taken back, with any objection that led up to it."""
        undone = [turn for turn in self._turns[:at] if turn.undone and turn.undone.message == piece.message]
        if not undone or not said:
            return None
        attempt = undone[-1]
        proposal = _proposal(attempt, " ".join(said)) or attempt.request.goal
        between = [turn.request.text for turn in self._turns[:at] if turn.request.message > attempt.last]
        objections = [text for text in between[-2:] if cues.OBJECTS.search(text)]
        return self._rejection(piece, proposal, said, objections=objections, attempts=undone)

    def _objection(self, piece: Prose, said: list[str], at: int) -> Decision | None:
        """What the agent had just proposed or done, if the user turns it down here."""
        turn = self._turns[at]
        if piece.kind == "feedback":
            attempt = turn
        elif at:
            attempt = self._turns[at - 1]
        else:
            attempt = None
        for place, sentence in enumerate(said[:4]):
            plain, stands_alone = without_quotations(sentence), len(subject_of(sentence)) > _STANDS_ALONE
            if (
                cues.REMOVES.search(plain)
                and (turn.files or turn.restores)
                and len(subject_of(sentence)) >= _STANDS_ALONE
            ):
                return self._rejection(piece, "", said[place:], attempts=[turn])
            objects = cues.OBJECTS.search(plain) or (piece.kind == "feedback" and cues.FORBIDS.search(plain))
            if not objects or not attempt or cues.OPENS_A_QUESTION.search(plain) or cues.FOR_NOW.search(plain):
                continue
            if attempt.undone and attempt.undone.message > piece.message:  # told with the undoing
                return None
            proposal = _proposal(attempt, sentence, is_named=stands_alone)
            if proposal or (stands_alone and not cues.ASKS.search(plain) and _kind_of_statement(sentence) != "rule"):
                return self._rejection(piece, proposal, said[place:], attempts=[attempt] if proposal else [])
        return None

    def _rejection(
        self, piece: Prose, proposal: str, said: list[str], *, attempts: list[Turn], objections: list[str] | None = None
    ) -> Decision:
        quote = joined([*(objections or []), *said[:3]], _QUOTE_CHARS)
        files = dict.fromkeys(path for turn in attempts for path, _ in turn.files.most_common())
        text = f"{proposal} The user: “{quote}”" if proposal else quote
        return self._decision(piece, "rejected", text, f"against {_moment(piece)}", files=tuple(files)[:_MOST_FILES])

    def _picked_option(self, piece: Prose, said: list[str]) -> Iterator[Decision]:
        """The option that a short prompt picks by its letter or number, in the words of the reply that listed it."""
        picked = cues.PICKS.search(said[0])
        if not picked or not self._agent_said or len(said) > 2 or cues.ASKS.search(said[0]):
            return
        lines = [line.lstrip("#-* ") for line in prose_lines(masked(self._agent_said[-1].text))]
        for label in (rf"(?:option|approach|方案|[选選][项項]) ?{picked[1]}\b", rf"\(?{picked[1]}[.):、]"):
            options = [line for line in lines if re.match(label, line, re.IGNORECASE)]
            if len(options) == 1 and len(subject_of(options[0])) >= _STANDS_ALONE:
                text = f"{one_line(options[0], _PROPOSAL_CHARS)} The user: “{joined(said, _QUOTE_CHARS)}”"
                yield self._decision(piece, "decided", text, f"for {_moment(piece)}")
                return

    def _declined_suggestion(self, piece: Prose, said: list[str], turn: Turn) -> Iterator[Decision]:
        """An idea of the user's that the agent advised against, and that nobody then took up."""
        idea = next((sentence for sentence in said if cues.SUGGESTS.search(sentence)), "")
        if not turn.report or turn.edits or len(subject_of(idea)) < _STANDS_ALONE:
            return
        opening = _sentences_of(turn.report.text)[:3]
        if any(cues.DECLINES.search(sentence) for sentence in opening):
            answer = Prose(turn.report.message, piece.time, "agent", "reply", "")
            text = f"The user's idea “{one_line(idea, _PROPOSAL_CHARS)}”"
            yield self._decision(answer, "rejected", text, idea, reason=joined(opening, _QUOTE_CHARS))

    def _in_answer(self, piece: Prose) -> Iterator[Decision]:
        question, answer = masked(piece.question), _RECOMMENDED.sub("", masked(piece.text))
        if cues.ROUTINE_QUESTION.search(question) or cues.ASKS.search(answer) or cues.NO_ANSWER.search(answer):
            return
        if not answer or len(subject_of(f"{question} {answer}")) <= _STANDS_ALONE + 1:
            return
        text = f"{what_was_asked(question)} The user: “{one_line(answer, _QUOTE_CHARS)}”"
        yield self._decision(piece, "decided", text, question)

    # The agent's word

    def _is_considered(self, piece: Prose, turn: Turn) -> bool:
        """Whether it is the agent's conclusion on work that was kept. What it says on the way is often overturned."""
        if turn.undone or piece.declined:
            return False
        if piece.kind == "reply":
            return turn.report is not None and turn.report.message == piece.message
        return piece.kind in ("plan", "commit", "pull_request")

    def _by_agent(self, piece: Prose) -> Iterator[Decision]:
        text = masked(piece.text)
        if piece.kind in ("commit", "pull_request"):  # their lines are wrapped
            text = re.sub(r"(?<=\S)\n *(?![-*#|\n]|\d+\. |```)(?=\S)", " ", text)
        section: Kind | None = None
        for line in prose_lines(text):
            if line.startswith("#"):
                section = _kind_of_section(line) if piece.kind != "reply" else None
            elif section and len(subject_of(line)) >= _FEWEST_AGENT_WORDS and not line.endswith((":", "：")):
                yield self._decision(piece, section, unmarked(line), unmarked(line))
            else:
                for sentence in sentences(line):
                    if kind := _kind_of_conclusion(sentence, piece.kind):
                        yield self._decision(piece, kind, sentence, sentence)

    def _decision(
        self, piece: Prose, kind: Kind, text: str, source: str, *, reason: str = "", files: tuple[str, ...] = ()
    ) -> Decision:
        """The id comes from `source`, which is of the log, so it outlasts a change in how decisions are worded."""
        opening = " ".join(words(source)[: _WORDS_IN_ID * (1 if source.isascii() else 3)])
        return Decision(
            id=hashlib.sha256(f"{self._session} {opening}".encode()).hexdigest()[:10],
            kind=kind,
            text=one_line(text, _PROPOSAL_CHARS + _QUOTE_CHARS + 20),
            reason=one_line(reason, _QUOTE_CHARS),
            option=one_line(masked(piece.option), _QUOTE_CHARS),
            speaker=piece.speaker,
            session=self._session,
            message=piece.message,
            time=piece.time,
            files=files,
        )


def _moment(piece: Prose) -> int:
    """What tells apart answers such as "undo it", which a session may hold in the same words many times."""
    return piece.time or piece.message


def _sentences_of(text: str) -> list[str]:
    return [sentence for line in prose_lines(text) if not line.startswith("#") for sentence in sentences(line)]


def _proposal(attempt: Turn, objection: str, *, is_named: bool = False) -> str:
    """What the agent did or proposed in a turn, in the sentence that an objection is most likely about.

    An objection that names its subject is matched only with a sentence on that subject.
    """
    told = _sentences_of(attempt.report.text) if attempt.report else []
    if attempt.plan and not attempt.files:
        told = [attempt.plan.goal, *_sentences_of(attempt.plan.text), *told]
    told = [sentence for sentence in told if len(subject_of(sentence)) >= _STANDS_ALONE]
    named = subject_of(objection)
    nearest = max(told, key=lambda sentence: len(named & subject_of(sentence)), default="")
    if len(named & subject_of(nearest)) >= 2:
        return one_line(nearest, _PROPOSAL_CHARS)
    if is_named:
        return ""
    cue = cues.CHANGED if attempt.files else cues.PROPOSES
    candidates = [sentence for sentence in told if cue.search(sentence)]
    if attempt.files or attempt.plan:
        candidates += told
    return one_line(candidates[0], _PROPOSAL_CHARS) if candidates else ""


def _kind_of_statement(sentence: str) -> Kind | None:
    """Whether a sentence of the user's lays down a rule or settles a choice, and says by itself what about."""
    plain, size = without_quotations(sentence), len(subject_of(sentence))
    if not size or cues.ASKS.search(plain) or cues.NOT_NOW.search(plain):
        return None
    is_lasting = not cues.FOR_NOW.search(plain)
    is_vague = size < _STANDS_ALONE + 1 and _POINTS_BACK.search(plain) is not None
    if cues.ALLOWS.search(plain) and size > 1:
        return "decided"
    if cues.STANDING.search(plain) and (size > 1 or not is_vague):
        return "rule"
    if is_vague:
        return None
    if is_lasting and (cues.PREFERS.search(plain) or (cues.FORBIDS.search(plain) and cues.PRACTICE.search(plain))):
        return "rule"
    if size > 1 and (cues.CHOOSES.search(plain) or (is_lasting and cues.FORBIDS.search(plain))):
        return "decided"
    return "limit" if size >= _STANDS_ALONE and cues.LIMITS.search(plain) else None


def _kind_of_conclusion(sentence: str, source: ProseKind) -> Kind | None:
    """Whether a sentence of the agent's records a choice, a dead end or a limit, and says by itself what about."""
    if len(sentence) > _PROPOSAL_CHARS + _QUOTE_CHARS:
        return None
    plain = without_quotations(sentence)
    kind: Kind
    if cues.ABANDONS.search(plain):
        kind = "rejected"
    elif cues.DELIBERATE.search(plain) or (source != "reply" and cues.CONTRASTS.search(plain)):
        kind = "decided"
    elif cues.LIMITS.search(plain) or (source in ("commit", "pull_request") and cues.BROKE.search(plain)):
        kind = "limit"
    else:
        return None
    if cues.UNSURE.search(plain) or cues.HOUSEKEEPING.search(plain) or len(subject_of(sentence)) < _FEWEST_AGENT_WORDS:
        return None
    return kind


def _kind_of_section(heading: str) -> Kind | None:
    if _REJECTED_SECTION.match(heading):
        return "rejected"
    return "decided" if _DECIDED_SECTION.match(heading) else None
