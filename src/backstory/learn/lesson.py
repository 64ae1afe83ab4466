"""What a model is asked about a session, and the card that we write from the part of its answer that holds."""

from hashlib import sha256

from msgspec import Struct

from backstory.cards.model import Card, Evidence, Tie
from backstory.cards.scope import placed
from backstory.cards.titles import is_label
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import absolute, canonical, relative
from backstory.core.projects import Project, identify
from backstory.core.text import one_line
from backstory.history.lookups import indexed_project, touched_paths
from backstory.history.sessions import Session
from backstory.learn.evidence import Claim, Record
from backstory.learn.transcript import Masker, own_entries

TASK = """Write down what this session established that would save someone time in this project months from now.

Most sessions hold nothing of the kind: routine edits, questions answered from general knowledge, work left unfinished.
Then set worth_keeping to false and leave the rest empty. Never repeat what Backstory's memory told you, or a secret.

Otherwise give a specific title, up to 5 short tags, the files that it is about, and up to 6 claims, the main one first.
Write in the language that the user wrote in. Facts only: each claim's text is one to three sentences that make sense
alone, and keep exact error messages, names and versions. Each claim is checked against the log, and dropped if its
quote is not there word for word:
- fix: what went wrong, why, and what mended it. quote: a line of the error, from a tool's result or the user.
  command: the exact command that passed afterwards, either the one that had failed or the tests or build.
- decision: what the user chose, and why. quote: the user's own words. command: empty.
- fact: something about the project or its tools. quote: from a tool's result or the user. command: empty."""

_MOST_CLAIMS, _MOST_TAGS, _MOST_FILES = 8, 5, 8
_TITLE_CHARS, _CLAIM_CHARS, _QUOTE_CHARS = 120, 1500, 240


class Lesson(Struct, frozen=True):
    worth_keeping: bool
    title: str = ""
    tags: list[str] = []
    files: list[str] = []
    claims: list[Claim] = []


def card_from(home: Home, lesson: Lesson, session: Session) -> tuple[Card | None, int]:
    """The card, if there is one, and how many claims were dropped for want of evidence."""
    if not lesson.worth_keeping:
        return None, 0
    record, mask = Record(own_entries(home, session)), Masker(home, session)
    claims = lesson.claims[:_MOST_CLAIMS]
    proven = [(claim, proofs) for claim in claims if claim.text.strip() and (proofs := record.prove(claim))]
    if not proven:
        raise BackstoryError("no_evidence", "The session bears out none of the model's claims.")
    dropped = len(claims) - len(proven)
    if all(proof.message <= session.inherited for _, proofs in proven for proof in proofs):
        return None, dropped  # it is the lesson of the session that this one was forked from
    paragraphs, evidence = [], []
    for claim, proofs in proven:
        quotes = [one_line(mask(proof.quote), _QUOTE_CHARS) for proof in proofs]
        evidence += [Evidence(session.id, proof.message, quote) for proof, quote in zip(proofs, quotes, strict=True)]
        paragraphs.append("\n".join([one_line(mask(claim.text), _CLAIM_CHARS), *(f"> {quote}" for quote in quotes)]))
    # A title could repeat a claim that was dropped.
    title = one_line(mask(proven[0][0].text if dropped or is_label(lesson.title) else lesson.title), _TITLE_CHARS)
    project = _project(home, session)
    card = Card(
        id=sha256(f"{session.agent} {session.id}".encode()).hexdigest()[:12],  # the same on every machine
        title=title,
        body="\n\n".join(paragraphs),
        tags=tuple(one_line(mask(tag), 40) for tag in lesson.tags[:_MOST_TAGS]),
        category=proven[0][0].kind,
        about=_ties(home, lesson.files, session, project),
        session=session.id,
        evidence=tuple(dict.fromkeys(evidence)),
    )
    return placed(card, project), dropped


def _project(home: Home, session: Session) -> Project:
    """The project that the session's card goes to. A card from an unknown folder is still not global."""
    if not session.cwd:
        return Project("unknown", "unknown", "")
    indexed = indexed_project(home, session)
    return Project(indexed.key, indexed.name, indexed.root, identify(session.cwd).tree)


def _ties(home: Home, files: list[str], session: Session, project: Project) -> tuple[Tie, ...]:
    """Tie the card to the files that the model named, if the session really read or changed them."""
    top = project.tree or project.root
    named = {canonical(absolute(file.strip(), folder)) for file in files for folder in (session.cwd or "", top)}
    paths = (relative(path, top) for path in touched_paths(home, session) if canonical(path) in named)
    return tuple(Tie(path) for path in paths if path)[:_MOST_FILES]
