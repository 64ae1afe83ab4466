"""Secrets that are known by a label, in prose, Markdown, settings, XML and code.

A rule is a label, then what joins it to a value, then the value. The looser the joint, the more the value itself must
look like a secret.
"""

import re
from collections.abc import Iterator

from backstory.core.redaction import values
from backstory.core.redaction.rule import NEWLINE, QUOTE, SPACE, VALUE, Found, Rule, Span

_ENGLISH = "pass|pwd|pw|psk|secret|token|key|auth|credential"
KEYWORDS = f"{_ENGLISH}|{values.CHINESE_LABELS}"
# A name may go on, as in DB_PASSWORD_PROD. `values` judges the whole of it.
LABEL = (
    r"(?P<label>(?i:pass(?:word|wd|phrase|code)?|pwd?|psk|secret(?:key)?|token|key|auth|credentials?)"
    rf"(?:\d|(?:[_-][A-Za-z0-9]{{1,12}}){{0,2}})(?![A-Za-z0-9])|{values.CHINESE_LABELS})"
)
_EMPHASIS = r"(?:\*{1,2}(?!\*)|__|</?(?:b|strong|code|em)>)?"
_LABEL_END = rf"(?:{QUOTE})?(?:\[\d*\]|\]|】)?{_EMPHASIS}"
_REMARK = r"(?: ?\([^()\r\n]{1,40}\)|（[^\r\n]{1,60}?）| (?:for|of|on)(?: [\w@.-]{1,40}){1,4}?)?"
_TYPE = r"(?::? ?&?(?:'static )?(?i:str|string|SecretStr)\??(?= ?=))?"
_SIGN = r"(?:=>|[:?]?=(?!=)|:-|:(?!:)|<-|：|＝)"
# A Python or C# string's prefix, a YAML tag, or a bracket or quotation mark that is not ASCII.
_OPENING = rf"(?:[bruL@](?={QUOTE})|!!str |(?:{QUOTE}){{2}}(?={QUOTE})|“|‘|「|『|【)?"

_ASSIGNED = rf"{_LABEL_END}{_REMARK}{_EMPHASIS}{_TYPE}{SPACE}{_SIGN}{_EMPHASIS}{SPACE}{_EMPHASIS}{_OPENING}"

_BREAK = rf"{SPACE}(?:{NEWLINE}{SPACE}){{0,2}}"
_CHINESE_IS = (
    "(?:我|我们|我們)?(?:就|已|已经|已經|现在|現在|默认|預設|都|也)?"
    "(?:改|修改|换|換|设|设置|設|設定|重置)?"
    "(?:是|为|為|成|如下)(?:了)?(?:[:=]|：)?"
)
_IS = rf"(?:'s | (?:is|was)(?: now| still| set to)?:? | (?:to|as|-|–|—|->|→) | ?{_CHINESE_IS})"
_LOOSE_JOINTS = (
    rf"{_REMARK}{_IS}{SPACE}",  # the password is x
    r"[ \t]{1,40}|(?<=[\x80-\xff])",  # ENV DB_PASSWORD x, --password x, 密码x
    # On the next line, as in YAML or under a heading.
    rf"(?:{_IS}|{_SIGN}|(?<=# Password)){_EMPHASIS}(?: [|>]-?)?{SPACE}{NEWLINE}{_BREAK}(?:```\w*{NEWLINE}{SPACE})?",
    rf"{SPACE}(?:\||│|</t[dh]>{_BREAK}<td>){SPACE}",  # in the next cell
    rf"(?<=[\"']),{_BREAK}(?:(?:default|fallback) ?= ?)?(?={QUOTE})",  # getenv("PASSWORD", "x")
    # setPassword("x"), env.PASSWORD || "x" and their like.
    rf"\)?{SPACE}(?:(?:\.unwrap_or|\.orElse)?\(|\{{|\|\||\?\?|\?:|or |[=!]==?){SPACE}(?={QUOTE})",
)
_NO_PLAIN_WORD = r"(?![A-Z]?[a-z]++[ ,\r\n])"  # spares judging every sentence that mentions a key
_LOOSELY = rf"{_LABEL_END}(?:{'|'.join(_LOOSE_JOINTS)}){_EMPHASIS}{_OPENING}{_NO_PLAIN_WORD}"

# The label is the value of one field, and the secret that of the next: name: DB_PASSWORD, value: x.
_FIELD_SIGN = rf"(?:{QUOTE})?{SPACE}[:=]{SPACE}"
_NEXT_FIELD = rf"(?:{QUOTE})?(?:,| \{{)?{_BREAK}(?:{QUOTE})?(?i:(?:parameter)?value|default){_FIELD_SIGN}"
_ELEMENT = (
    rf"(?:</(?:name|key)>{_BREAK}<(?:value|string)|(?:{QUOTE})?(?: [\w:-]+=[^\s<>]+){{0,4}})>{_BREAK}(?:<!\[CDATA\[)?"
    rf"(?P<quoted>[^\s<>\\]{{4,400}}?)(?:\]\]>)?{_BREAK}</"
)
_NAME_FIELD = rf"(?:{QUOTE})?,?{_BREAK}(?:{QUOTE})?(?i:(?:parameter)?(?:name|key)){_FIELD_SIGN}(?:{QUOTE})?"


class _BeforeItsName(Rule):
    """Fields in the other order: value: x, name: DB_PASSWORD."""

    def secrets(self, found: Found) -> Iterator[Span]:
        name = re.compile(rf"{_NAME_FIELD}([\w./-]{{1,80}})".encode()).match(found.string, found.end())
        label = re.compile(f"{LABEL}$".encode()).search(found.string, *name.span(1)) if name else None
        if label and values.is_field_secret(label, found):
            yield found.span(found.lastindex or 0)


LABEL_RULES = [
    Rule(KEYWORDS, rf"{LABEL}(?:{_ASSIGNED}|{_NEXT_FIELD}){VALUE}", values.is_assigned_secret),
    Rule(KEYWORDS, LABEL + _LOOSELY + VALUE, values.fits_label),
    Rule(KEYWORDS, LABEL + _ELEMENT, values.is_element_secret),
    _BeforeItsName("value", rf"(?i:value){_FIELD_SIGN}{VALUE}(?={_NAME_FIELD})"),
    # An environment file needs no quotes around punctuation, nor around the words of a passphrase.
    Rule(
        "password=|secret=|pass=",
        rf"(?m)(?P<label>PASSWORD|SECRET|_?PASS)=(?P<bare>[^\s\"'`\\=]{{4,400}}+)(?<![,;)])(?={NEWLINE}|\"|$)",
        values.is_assigned_secret,
    ),
    Rule("passphrase=", r"(?m)PASSPHRASE=([A-Za-z0-9][^\s\"'`\\=]*+(?>(?: [^\s\"'`\\=]++){1,30}))(?=\r?$|\\[nr])"),
]
