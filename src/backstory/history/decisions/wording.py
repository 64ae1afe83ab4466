"""Which sentences of a prompt are the user's own, and what a sentence is about."""

from backstory.core.patterns import lazy_pattern
from backstory.core.text import one_line
from backstory.history.decisions import cues
from backstory.history.episodes.requests import is_output
from backstory.history.episodes.wording import masked, prose_lines, sentences, topic_words

_LONGEST_SENTENCE = 400
_LONGEST_TYPED = 2500
_SHORTEST_ECHO = 30
_QUESTION_CHARS = 200

_HEADING = lazy_pattern(r"(?m)^#{1,4} \S|^[^\w\n]*\*\*\w[^*\n]*\*\*")
_QUOTED = lazy_pattern(r"(?ms)^ *>[^\n]*$|<([a-zA-Z][\w-]*+)[^>\n]*+>.*?</\1>|^\"\"\".*?^\"\"\"")
_ROLE_PLAY = lazy_pattern(
    r"(?i)\W*(?:you are (?:an?|the|reviewing|working|running)\b|your (?:task|job|role) is|你是一)"
)
# "Put it here. Not in there."
_BEFORE_CONTRAST = lazy_pattern(r"(?i)(?<![.!])[.!]++ ++(?=not (?:in|on|from|by|via|the) )")
_QUOTATION = lazy_pattern(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|「[^」]*」")
_HUMP = lazy_pattern(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_CUE_WORDS = lazy_pattern(
    r"(?i)\b(?:always|never|ever|don['’]?t|not|please|use|using|instead|rather|going forward|from now on|now"
    r"|future|let['’]?s|get rid|one"
    r"|actually|okay|yeah|yes|want|like|need|think|just|make|sure|remember|rule|longer|anymore|again|user|also|all|any"
    r"|fine|prefer|should|must|keep|add)\b"
    r"|以[后後]|一律|永[远遠]|不要|不再|改用|[记記][得住]|每次|[现現]在|可以|使用|[都要请請的了吧用]"
)


def own_sentences(typed: str, agent_said: str) -> list[str]:
    """The masked sentences that the user wrote themselves: nothing pasted, quoted, or copied from the agent."""
    if _ROLE_PLAY.match(typed):  # a program wrote it
        return []
    text = _QUOTED.sub("", masked(typed))
    if document := _HEADING.search(text):
        text = text[: document.start()]
    if relayed := cues.RELAYS.search(text):
        text = text[: relayed.start()]
    if len(text) > _LONGEST_TYPED:
        text = text.partition("\n")[0]
    text = _BEFORE_CONTRAST.sub(", ", text)
    said = [sentence for line in prose_lines(text) if not is_output(line) for sentence in sentences(line)]
    return [
        sentence
        for sentence in said
        if len(sentence) <= _LONGEST_SENTENCE and (len(sentence) < _SHORTEST_ECHO or sentence[:80] not in agent_said)
    ]


def what_was_asked(question: str) -> str:
    """An agent's question in a line. A long one loses the background that comes before it."""
    if len(question) > _QUESTION_CHARS:
        question = " ".join(sentence for sentence in sentences(question) if cues.ASKS.search(sentence)) or question
    return one_line(question, _QUESTION_CHARS)


def without_quotations(sentence: str) -> str:
    """The sentence with a placeholder for whatever it quotes, so that a cue in a quotation does not count."""
    return _QUOTATION.sub("X", sentence)


def subject_of(text: str) -> set[str]:
    """The words that say what a text is about, apart from those that make it a rule or a choice."""
    return topic_words(_CUE_WORDS.sub(" ", _HUMP.sub(" ", text)))
