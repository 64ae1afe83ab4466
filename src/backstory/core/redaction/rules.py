"""What secrets look like, from their providers' documented formats.

A pattern is matched on UTF-8 bytes, starting at one of its keywords (found in any letter case). The secret is the
group that closed last or, with no group, the whole match. Repeats that may fail far from their start are bounded.
"""

import re
from collections.abc import Callable

from backstory.core.redaction import values


class Rule:
    def __init__(self, keywords: str, pattern: str, confirm: Callable[[re.Match[bytes]], bool] | None = None) -> None:
        self.keywords, self.pattern, self.confirm = keywords.split("|"), pattern, confirm


# The start of a word, also after a JSON escape (\n), a URL escape (%3D) or a colour code.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=[0-9]m))"
_END = r"(?![A-Za-z0-9])"
_QUOTE = r"""\\{0,7}["'`]"""  # JSON inside JSON escapes its quotes again
_VALUE = (
    rf"""(?:{_QUOTE}((?:[^"'`\\\r\n]|\\[^"'`\\\r\n]){{4,}}+){_QUOTE}"""
    rf"""|(?:{_QUOTE})?((?:[!#-%(-+\--:=?-\[\]-_a-~]|&(?![&\w]{{1,40}}=|&)){{4,}}+))"""
)
_ASSIGNED = rf"(?:{_QUOTE})?\]?(?:: ?(?:str|string|String) ?(?==))?[ \t]{{0,40}}(?:=>|:=|=(?!=)|:(?!:)|：)[ \t]{{0,40}}"
_PASSWORD = r"(?i:pass(?:word|wd|phrase)|pwd|(?<=[_.-])pass|secret(?:[_-]?key(?:_base)?)?)"
_CHINESE_NAMES = "密码|口令|密钥|秘钥|令牌"
_CHINESE_IS = "(?:是|为|改成|改为|设为|设置为|[ :=]|：|“){0,4}"
_STAGE = r"(?i:_?\d|_(?:prod|production|dev|staging|test|old|new))?"

_PREFIXED = (
    Rule("AKIA|ASIA|ABIA|ACCA", rf"{_START}A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{{16}}{_END}"),  # AWS
    Rule("ghp_|gho_|ghu_|ghs_|ghr_", r"gh[pousr]_[A-Za-z0-9]{30,}"),
    Rule("github_pat_", r"github_pat_\w{40,}"),
    Rule("glpat-|gldt-|glrt-|glptt-|glcbt-|gloas-", r"gl[a-z]{2,3}-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?"),
    # OpenAI, Anthropic, OpenRouter, DeepSeek, Moonshot, DashScope and others
    Rule("sk-", rf"{_START}sk-[\w-]{{20,}}", values.is_generated),
    Rule("sk_live_|sk_test_|rk_live_|rk_test_", r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),  # Stripe
    Rule("whsec_", r"whsec_[A-Za-z0-9+/=]{24,}"),
    Rule("xox|xapp-", r"(?:xox[abeprs](?:\.xox[bp])?|xapp)-\d[A-Za-z0-9-]{16,}"),  # Slack
    Rule("hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{24,})"),
    Rule("/api/webhooks/", r"/api/webhooks/\d{15,22}/([\w-]{40,})"),  # Discord
    Rule("/bot/v2/hook/", r"/bot/v2/hook/([\w-]{30,})"),  # Feishu
    Rule("AIza", r"AIza[\w-]{35,}"),  # Google
    Rule("ya29.", r"ya29\.[\w.-]{30,}"),
    Rule("GOCSPX-", r"GOCSPX-[\w-]{24,}"),
    Rule("eyJ", rf"{_START}eyJ[\w-]{{8,2000}}+\.[\w-]{{8,}}+\.[\w.-]*[\w-]"),  # JSON Web Token
    Rule("npm_", r"npm_[A-Za-z0-9]{36,}"),
    Rule("pypi-Ag", r"pypi-Ag[\w-]{50,}"),
    Rule("rubygems_", r"rubygems_[0-9a-f]{48}"),
    Rule("dckr_pat_|dckr_oat_", r"dckr_[po]at_[\w-]{24,}"),
    Rule("hf_", rf"{_START}hf_[A-Za-z0-9]{{30,}}"),
    Rule("gsk_|xai-|pplx-|r8_", rf"{_START}(?:gsk_|xai-|pplx-|r8_)[A-Za-z0-9]{{36,}}"),  # and Groq, Replicate
    Rule("SG.", rf"{_START}SG\.[\w-]{{20,24}}\.[\w-]{{39,}}"),  # SendGrid
    Rule("shpat_|shpss_|shpca_|shppa_", r"shp[a-z]{2}_[0-9a-fA-F]{32}"),  # Shopify
    Rule("dop_v1_|doo_v1_|dor_v1_", r"do[por]_v1_[0-9a-f]{64}"),  # DigitalOcean
    Rule("dapi", rf"{_START}dapi[0-9a-f]{{32}}(?:-\d)?{_END}"),  # Databricks
    Rule("hvs.|hvb.", rf"{_START}hv[sb]\.[\w-]{{24,}}", values.is_generated),  # Vault
    Rule("lin_api_|ntn_|sbp_|glsa_", rf"{_START}(?:lin_api|ntn|sbp|glsa)_\w{{36,}}", values.is_generated),
    Rule("sntrys_|sntryu_", r"sntry[su]_[\w+/=]{40,}"),  # Sentry
    Rule("ATATT3", r"ATATT3[\w=-]{60,}"),  # Atlassian
    Rule("LTAI", rf"{_START}LTAI[A-Za-z0-9]{{12,22}}{_END}"),  # Alibaba Cloud
    Rule("AKID", rf"{_START}AKID[A-Za-z0-9]{{32}}{_END}"),  # Tencent Cloud
    Rule(":AA", rf"(?<=\d{{8}}):(AA[\w-]{{32,34}}){_END}"),  # Telegram bots
    Rule("AGE-SECRET-KEY-1", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    # A private key's body: up to its closing line, whatever numbers or quotes its lines carry, or as far as it goes.
    Rule(
        "PRIVATE KEY-----|PRIVATE KEY BLOCK-----",
        r"(?s)PRIVATE KEY(?: BLOCK)?-----(?=(?:(?!-----).){0,200}?[A-Za-z0-9+/]{40})"
        r"(?:((?:[^-]|-(?!----)){40,16000}+)-----END|((?:[^-]{0,24}?[A-Za-z0-9+/=]{16,}+)+))",
    ),
)

_BY_CONTEXT = (
    Rule("://", r"""://[^\s:/@"'`<>\\]{0,128}+:([^\s/"'`<>\\]{1,256})@[\w\[]""", values.is_literal),
    Rule("bearer |bearer%20", r"(?i:bearer)(?: +|%20)([\w.~+/-]{11,}[\w~+/-]=*)", values.is_generated),
    Rule(
        "authorization",
        rf"(?i:authorization){_ASSIGNED}(?:{_QUOTE})?(?i:basic|token|apikey|bot) +([\w.~+/-]{{8,}}=*)",
        values.is_not_a_word,
    ),
    Rule("cookie: ", r"""(?i:cookie): ([\w.-]{1,80}=[^\r\n"'`\\]{16,}+)""", values.is_generated),
    Rule(
        "curl ",
        rf"""curl [^\r\n|]{{0,300}}?(?<= )(?:-u ?|--user[ =])(?:{_QUOTE})?[\w.@-]{{1,80}}:([^\s"'`\\]+)""",
        values.is_literal,
    ),
    Rule("mysql", r"""mysql(?:dump|admin)?(?= )[^\r\n|;&]{0,200}? -p['"]?([^\s"'`\\]{4,})""", values.is_literal),
    Rule("sshpass -p", rf"sshpass -p ?{_VALUE}", values.is_literal),
    Rule("--password |--token |--api-key ", rf"--[a-z-]+ (?!-){_VALUE}", values.is_unlike_prose),
    Rule("identified by |with password ", rf"(?i:identified by|with password) (?='){_VALUE}", values.is_literal),
    Rule("password is |password was ", rf"(?i:password (?:is|was)):? {_VALUE}", values.is_unlike_prose),
    Rule(_CHINESE_NAMES, f"(?:{_CHINESE_NAMES}){_CHINESE_IS}{_VALUE}", values.is_unlike_prose),
    # An environment file needs no quotes around several words.
    Rule("passphrase=", r"(?m)PASSPHRASE=([A-Za-z0-9][^\s\"'`\\=]*+(?: [^\s\"'`\\=]++){1,30}+)(?=\r?$|\\[nr])"),
    Rule("pass|pwd|secret", _PASSWORD + _STAGE + _ASSIGNED + _VALUE, values.is_password),
    Rule("token|key|auth|credential", rf"(?i:token|key|auth|credentials?){_STAGE}{_ASSIGNED}{_VALUE}", values.is_token),
    Rule("sig=|signature=", r"(?<=[?&;-])(?i:sig|signature)=([\w%+/=-]{24,})"),  # signed URLs
)

RULES = _PREFIXED + _BY_CONTEXT
