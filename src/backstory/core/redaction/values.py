"""Telling a secret value from the code, placeholders and prose that stand in the same places."""

import re
from typing import Literal

from backstory.core.redaction.rule import Found

_CHINESE_PASSWORDS = "密码|密碼|口令"
CHINESE_LABELS = f"{_CHINESE_PASSWORDS}|密钥|密鑰|秘钥|金鑰|私钥|私鑰|令牌|權杖|凭证|憑證|授权码|授權碼"

# What a label may name. These are matched against its words, in small letters and joined by spaces.
_QUALIFIERS = r"(?: (?:\d+|prod|production|dev|staging|test|live|local|old|new|admin|root|user|value|plain|base|hex))*$"
_PASSWORD_NAME = (
    rf"(?:pass ?(?:word|wd|phrase|code)|pwd|\b(?:pw|psk)|(?: |^require|^store|^key)pass|secret(?: ?key)?){_QUALIFIERS}"
)
_KINDS_OF_KEY = (
    "access|account|admin|aes|api|app|application|auth|client|consumer|deploy|developer|encryption|functions|hmac|jwt"
    "|licen[sc]e|master|private|role|secret|server|service|shared|signing|ssl|subscription|tls|webhook|write"
)
_ANY_BUT_METADATA = r"(?: (?!id\b|hash|sha|name|url|path|file)\w+){0,2}$"
_TOKEN_NAME = rf"(?:token|\bauth|credentials?|(?:{_KINDS_OF_KEY}) ?key){_ANY_BUT_METADATA}"
_PUBLIC_NAME = r"(?:page|next|continuation|pub|public|cache|idempotency|sort|partition|primary) ?(?:token|key)"

_STAND_IN = (
    rb"(?i)\$[{(]|\$(?:env:)?[a-z_]+\d?$|[{<]|%[(s]|%\w+%$|#\{|\[\w+\]|(.)\1*$|.*(?:\.\.\.|\*\*\*|xxxx)"
    rb"|your[_ -]|[~.]{0,2}/[a-z._-]+/|https?://|\+[a-z_.]+\)*$"
    rb"|(?:true|false|null|none|undefined|string|required|optional|password|secret|pass|pwd|token|redacted)$"
)
_EXPRESSION = rb"[-*&!@(\[]*[A-Za-z_$][\w$]*(?:(?:[?!]?\.|::|->)[A-Za-z_$][\w$]*|[(\[].*|\{\w*:)+[)\]}!?:]*$"
_ABOUT_SECRETS = rb"(?i)pass(?!w0)|pwd|secret|token|key|cred|env|config|settings|hash"
_NAME = rb"(?i)[a-z]+\d?(?:[_./-](?:[a-z]+\d?|v?\d))+\W*"
_TYPE_NAME = rb"[A-Za-z]{1,12}\d{0,4}(?:[A-Z][a-z]{2,})*(?:Key|Token|Credential)s?(?:[A-Z][a-z]{2,})*"
# Words of the trade that hold a digit or a sign.
_TERM = (
    rb"(?i)(?:sha|aes|rsa|md|utf|base|argon|pbkdf|ed|hs|rs|es|secp|oauth|u?int|web|ipv|x)-?\d+[a-z\d_-]*"
    rb"|\d+-[a-z\d]+|\d?[a-z_]*(?:password|passwd|secret)[a-z_]*\d?|v?\d+(?:[.:T-]\d+)+Z?|[(\[].*|#\d+|[A-Z_]{4,}=.+|\w+\|.+"
    rb"|(?:[a-z_./-]++\d{0,4}){1,3}\.[a-z]{1,4}(?::\d+)*|[a-z\d-]+(?:/[a-z\d_.-]+){2,}|@[a-z/-]+"
)
# What follows `password:` in code and prose, where YAML would have the password itself.
_DESCRIPTION = rb"\w*(?:ed|ing|ion|able|ent|text|char|string|value|input|field)|boolean|unknown|default|invalid"


def is_literal(found: Found) -> bool:
    """Not a variable, a template, a path or a placeholder."""
    return not re.match(_STAND_IN, _value(found))


def is_not_a_name(found: Found) -> bool:
    """Not a name that happens to begin like a token."""
    return not re.fullmatch(rb"[a-z]{1,16}(?:[_.-][a-z]{1,16})+|[A-Z_]+", _value(found))


def is_generated(found: Found) -> bool:
    return _is_random(_value(found))


def is_not_a_word(found: Found) -> bool:
    return is_literal(found) and not re.fullmatch(rb"[A-Z]?[a-z_.-]+|[A-Z_]+", _value(found))


def is_setting_value(found: Found) -> bool:
    """Whether the word after a setting's name is its value. In a sentence it is not, so the name must open its line."""
    before = found.string[max(0, found.start() - 4) : found.start()]
    return is_literal(found) if re.search(rb"(?i)(?:^|\n|\\n|\"|--|set )$", before) else is_unlike_prose(found)


def is_unlike_prose(found: Found) -> bool:
    """One word with a digit or a sign in it, which is neither code nor a term."""
    text = _value(found).rstrip(b".:)?*")
    if len(text) < 6 or b" " in text or not text.isascii() or re.fullmatch(_TERM, text[:200]):
        return False
    is_odd = re.search(rb"[\d!@#$%^&+]", text) or (len(text) >= 12 and _is_random(text))
    return bool(is_odd) and is_literal(found) and not _is_code(found)


def fits_label(label: Found, value: Found | None = None) -> bool:
    """Whether a value that merely stands near a label looks like what the label names."""
    value, kind = value or label, _kind(label)
    if kind == "password":
        is_name = label["label"].isascii() and re.fullmatch(_NAME, _value(value))
        return not is_name and is_unlike_prose(value)
    return kind == "token" and _is_token(value)


def names_a_secret(label: Found) -> bool:
    return _kind(label) is not None


def is_field_secret(label: Found, value: Found) -> bool:
    """Whether a record's field holds the secret that its label names. In data, a password may be an ordinary word."""
    if _kind(label) != "password":
        return fits_label(label, value)
    text = _value(value)
    is_word = re.fullmatch(rb"[!-~]{4,}", text) and not re.fullmatch(_DESCRIPTION, text)
    is_name = re.fullmatch(_NAME, text) and re.search(_ABOUT_SECRETS, text)
    return bool(is_word) and not is_name and is_literal(value) and not _is_code(value)


def is_element_secret(found: Found) -> bool:
    """Whether an XML element holds a secret. One that is named by an attribute more often holds a caption."""
    is_own_tag = found.string.startswith(b">", found.end("label")) and _name(found)[0] == b"<"
    return is_assigned_secret(found) if is_own_tag else fits_label(found)


def is_assigned_secret(found: Found) -> bool:
    """Whether a value that is plainly given to a label is a secret. A password may then be an ordinary word."""
    kind = _kind(found)
    if kind != "password":
        return fits_label(found)
    if not found["label"].isascii():
        return fits_label(found) or _is_lone_word(found)
    text, (before, name) = _value(found), _name(found)
    if not is_literal(found):
        return False
    if found.lastgroup == "quoted":
        is_caption = re.fullmatch(rb"(?i)[a-z_.:-]*(?:password|passwd|secret)[a-z_.:-]*|[^\x00-\x7f]+", text)
        return not is_caption and (b" " not in text or name.isupper() or name.lower().endswith(b"phrase"))
    joint = found.string[found.end("label") : found.start("bare")]
    is_setting_name = name.isupper() or name.startswith(b"-") or before in (b"?", b"&", b";")
    if is_setting_name and joint.rstrip() in (b"=", b":", b":-"):
        is_reference = _is_code(found) and re.search(_ABOUT_SECRETS + rb"|[(\[)\]]$|^[^(\[\d]+[(\[]", text)
        return not is_reference and not re.fullmatch(rb"[A-Z]+(?:_[A-Z]+)+\)*", text)
    if b" = " in joint and re.fullmatch(rb"[a-z]+\d?(?:_[a-z]+\d?)+", text):  # a variable
        return False
    return is_unlike_prose(found) or _is_lone_word(found)


def _is_lone_word(found: Found) -> bool:
    """Whether a plain word is all that follows `password:` on its line. In code, a capital would make it a type."""
    text, rest = _value(found), found.string[found.end() : found.end() + 2]
    is_prose = b"*" in found[0] or not found["label"].isascii()
    is_word = re.fullmatch(rb"[A-Za-z-]{7,}" if is_prose else rb"[a-z]{7,}", text)
    is_field = is_prose or re.match(rb"(?i)password(?:: +|=)[a-z]", found[0])
    ends_line = re.match(rb"\r|\n|\\[nr]|\"|$", rest)
    is_description = re.fullmatch(_DESCRIPTION, text) or re.search(_ABOUT_SECRETS, text)
    return bool(is_word and is_field and ends_line) and not is_description


def _is_token(found: Found) -> bool:
    text = _value(found).rstrip(b".*:)")
    if len(text) < 12 or re.search(rb" |[a-z]\|", text) or not is_literal(found):
        return False
    if re.fullmatch(_TYPE_NAME, text):
        return False
    if _is_code(found) and not re.search(rb"[A-Za-z0-9]{32}", text):
        return False
    return _is_random(text) or bool(re.fullmatch(rb"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", text))


def _is_code(found: Found) -> bool:
    """Whether a value without quotes is an attribute, a call or an index. A password may hold a dot or a bracket."""
    text = _value(found)
    if found.lastgroup == "quoted" or not re.match(_EXPRESSION, text):
        return False
    first = re.split(rb"[.(\[]", text)[0]
    is_odd = _is_random(first) or re.fullmatch(rb"[A-Z][a-z]{3,}\d{2,}", first)
    return not is_odd or text.endswith((b"(", b")", b"]")) or bool(re.search(_ABOUT_SECRETS, first))


def _is_random(text: bytes) -> bool:
    """Whether some stretch changes between digits, capitals and small letters more often than names do."""
    for run in re.findall(rb"[A-Za-z0-9]{8,}", text):
        pieces = len(re.findall(rb"\d+|[A-Z]?[a-z]+|[A-Z]+", run))
        if pieces >= 3 and (len(run) / pieces < 3.6 or (len(run) >= 20 and not run.isalpha())):
            return True
    return False


def _kind(found: Found) -> Literal["password", "token"] | None:
    """What the label names: a password, which a person may have chosen, or a token, which is always generated."""
    if not found["label"].isascii():
        return "token" if found["label"].decode() in ("令牌", "權杖", "凭证", "憑證") else "password"
    before, name = _name(found)
    if name in (b"PWD", b"OLDPWD"):
        return None
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name.decode())).lower()
    if words == "pass":  # after another word, it is the verb
        is_verb = re.search(rb"\w $", found.string[max(0, found.start() - 2) : found.start()])
        return None if is_verb or name.isupper() else "password"
    if re.search(_PASSWORD_NAME, words):
        return "password"
    if words == "key":  # in prose, the word before it says which
        words = found.string[max(0, found.start() - 16) : found.end("label")].decode(errors="replace").lower()
    is_variable = name.isupper() and b"_KEY" in name and not name.endswith(b"_ID")
    is_parameter = before in (b"?", b"&") and name.lower() == b"key"
    if (re.search(_TOKEN_NAME, words) or is_variable or is_parameter) and not re.search(_PUBLIC_NAME, words):
        return "token"
    return None


def _name(found: Found) -> tuple[bytes, bytes]:
    """The byte before the whole name that the label is part of, and that name."""
    before = found.string[max(0, found.start() - 60) : found.start()]
    head = re.split(rb"\\[nrt]|[^\w.-]", before)[-1]
    return before[: len(before) - len(head)][-1:], head + found["label"]


def _value(found: Found) -> bytes:
    return found[found.lastindex or 0]
