"""Secrets that are known by where they stand: in an address, a header, a call or a command's arguments."""

import re
from collections.abc import Iterator

from backstory.core.redaction import values
from backstory.core.redaction.rule import NEWLINE, QUOTE, QUOTED, SPACE, START, VALUE, Found, Rule, Span

# More of the same command, which may go on in the next line.
_ARGUMENTS = rf"(?= )(?:[^\r\n|;&\\]|\\+{NEWLINE}|\\(?!n)){{0,300}}?(?<= )"
_ARGUMENT = rf"""(?!-)(?:{QUOTED}|([^\s"'`\\]{{4,}}+))"""
_USER = rf"(?:{QUOTE})?[\w.@-]{{1,80}}"
_REDIS_USER = rf"(?:{_USER}(?:{QUOTE})? +(?![|&;#>]))?"  # AUTH takes a user's name first, if it is given two words

# Programs, and what stands before the password among their arguments.
_PASSWORD_OPTIONS = {
    "mysql|mysqldump|mysqladmin|mariadb|mariadb-dump|7z|7za|unrar": "-p",  # after a space, it would be something else
    "docker login|podman login|registry login|az login|oc login|cf login|mongo|mongosh|mongodump|mongorestore": "-p +",
    "twine upload|poetry publish|uv publish": "-p +",
    "vault login": "(?<=login )",
    "net user": r"(?<=user )[\w.-]+ +(?!/)",
    "sqlplus": r"\w+/(?=[^\s/]+@)",
    "ssh-keygen": "-[NP] +",
    "sshpass": "(?<=sshpass )-p ?",
    "redis-cli|valkey-cli": rf"(?:-a +|(?i:auth) +{_REDIS_USER})",
    "sqlcmd|bcp|zip|unzip|mosquitto_pub|mosquitto_sub|ipmitool": "-P ?",
    "ldapsearch|ldapadd|ldapmodify|ldapwhoami": "-w ?",
    "htpasswd": r"-[A-Za-z]*b[A-Za-z]*(?: +-\w+)*(?: +[^\s|;&>]+){1,2} +",
    "openssl": rf"(?:-k +|(?:{QUOTE})?pass:)",
    "curl": rf"(?:-u ?|--user[ =]|--proxy-user ){_USER}:",
    "smbclient": rf"-U ?{_USER}%",
    "secret set|secrets set": "(?:--body|-b|--value)[ =]",
    "ConvertTo-SecureString": "(?<=String )(?:-String )?",
}
_READS_A_PASSWORD = r"(?:sudo -S|chpasswd|passwd|[^\r\n|]{0,120}?(?:--password-stdin|--with-token|secret (?:set|put)))"


class _BeforeKeyword(Rule):
    """The password of `user:password@tcp(host)`, which has no scheme in front to know it by."""

    def secrets(self, found: Found) -> Iterator[Span]:
        credentials = re.compile(rb"""\w:([^\s:"'`\\]{4,100})$""")
        password = credentials.search(found.string, max(0, found.start() - 102), found.start())
        if password and values.is_literal(password):
            yield password.span(1)


PLACE_RULES = [
    _BeforeKeyword("@tcp(|@unix(", "@"),
    Rule("://", r"""://[^\s:/@"'`<>\\]{0,128}+:([^\s/"'`<>\\]{1,256})@[\w\[]""", values.is_literal),
    Rule("bearer |bearer%20", r"(?i:bearer)(?: +|%20)([\w.~+/-]{11,}[\w~+/-]=*)", values.is_generated),
    Rule(
        "authorization",
        rf"(?i:authorization)(?:{QUOTE})?\]?{SPACE}(?:=>|:=|[:=,]){SPACE}(?:{QUOTE})?"
        r"(?i:basic|token|apikey|bot) +([\w.~+/-]{8,}=*)",
        values.is_not_a_word,
    ),
    Rule("cookie: ", r"""(?i:cookie): ([\w.-]{1,80}=[^\r\n"'`\\]{16,}+)""", values.is_generated),
    Rule("sig=|signature=", r"(?<=[?&;-])(?i:sig|signature)=([\w%+/=-]{24,})"),  # signed URLs
    Rule(
        "identified |password '",
        rf"(?:(?i:identified (?:with \w+ )?by|(?<=with )password)|PASSWORD) (?='){QUOTED}",
        values.is_literal,
    ),
    # A user's name, then the password.
    Rule(
        "auth=(|auth(|credential(|credentials(|login(",
        rf"[A-Za-z]+=?\({_USER}{QUOTE}, ?{QUOTED}\)",
        values.is_unlike_prose,
    ),
    Rule("getConnection(", rf"getConnection\([^()\r\n]{{1,300}}, ?{QUOTED}\)", values.is_unlike_prose),
    Rule(
        "creds|credentials|login:",
        rf"(?i:creds|credentials|login)\**:\** +[\w.@-]{{1,80}} ?/ ?{VALUE}",
        values.is_unlike_prose,
    ),
    # Redis: typed at its prompt, sent or logged as a command, and in its settings.
    Rule("> auth ", rf"(?<=[\d\]s])> (?i:auth) +{_REDIS_USER}{_ARGUMENT}", values.is_literal),
    Rule(
        "auth",
        rf"{START}AUTH(?:{QUOTE})?,? +{_REDIS_USER}{VALUE}(?={NEWLINE}|{QUOTE}|[)\]]| SETNAME|$)",
        values.is_unlike_prose,
    ),
    Rule("masterauth |requirepass ", rf"[a-z]+ +{_ARGUMENT}(?={NEWLINE}|{QUOTE}|$)", values.is_setting_value),
    Rule("setuser ", rf"(?i:setuser){_ARGUMENTS}>{_ARGUMENT}", values.is_literal),
    Rule(":5432:", r":5432:[\w*-]+:[\w*-]+:([^\s\"'`\\]{4,})", values.is_unlike_prose),  # .pgpass
    Rule(
        "echo ",
        rf"echo (?:-n )?(?:{QUOTE})?(?:\w+:)?([^\s\"'`\\|]{{4,}}+)(?:{QUOTE})? ?\| ?(?:sudo )?{_READS_A_PASSWORD}",
        values.is_literal,
    ),
    *(
        Rule(
            programs.replace("|", " |") + " ",
            rf"{START}(?:{programs}){_ARGUMENTS}{option}{_ARGUMENT}",
            values.is_literal,
        )
        for programs, option in _PASSWORD_OPTIONS.items()
    ),
]
