"""Secrets that show what they are: providers' tokens, and private keys."""

import json
from pathlib import Path

from backstory.core.redaction import values
from backstory.core.redaction.rule import END, START, Rule


def provider_rules() -> list[Rule]:
    """The formats that gitleaks knows, which `scripts/write_secret_formats.py` refreshes, and those that it lacks."""
    rules = list(_OWN)
    for known in json.loads(Path(__file__).with_name("gitleaks.json").read_bytes())["formats"]:
        start = START if known["whole_word"] else ""
        rules.append(Rule("|".join(known["keywords"]), start + known["pattern"], values.is_not_a_name))
    return rules


# Formats that gitleaks lacks, or knows only in part or only beside a name.
_OWN = (
    Rule("AKIA|ASIA|ABIA|ACCA", rf"{START}A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{{16}}{END}"),  # AWS
    Rule("glpat-|gldt-|glrt-|glptt-|glcbt-|gloas-", r"gl[a-z]{2,3}-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?"),
    # OpenAI, Anthropic, OpenRouter, DeepSeek, Moonshot, DashScope and others
    Rule("sk-", rf"{START}sk-[\w-]{{20,}}", values.is_generated),
    Rule("whsec_", r"whsec_[A-Za-z0-9+/=]{24,}"),  # Stripe's webhooks
    Rule("xox|xapp-", r"(?:xox[abeprs](?:\.xox[bp])?|xapp)-\d[A-Za-z0-9-]{16,}"),  # Slack
    Rule("hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{24,})"),
    Rule("/api/webhooks/", r"/api/webhooks/\d{15,22}/([\w-]{40,})"),  # Discord
    Rule("/bot/v2/hook/", r"/bot/v2/hook/([\w-]{30,})"),  # Feishu
    Rule("ya29.", r"ya29\.[\w.-]{30,}"),  # Google
    Rule("GOCSPX-", r"GOCSPX-[\w-]{24,}"),
    Rule("8Q~|7Q~", r"\dQ~[\w~.-]{31,34}"),  # Microsoft Entra
    Rule(".atlasv1.", r"\.atlasv1\.([\w=-]{60,})"),  # Terraform
    Rule("eyJ", rf"{START}eyJ[\w-]{{8,2000}}+\.[\w-]{{8,}}+\.[\w.-]*[\w-]"),  # JSON Web Token
    Rule("pypi-Ag", r"pypi-Ag[\w-]{50,}"),
    Rule("dckr_pat_|dckr_oat_", r"dckr_[po]at_[\w-]{24,}"),
    Rule("hf_", rf"{START}hf_[A-Za-z0-9]{{30,}}"),
    Rule("gsk_|xai-|r8_", rf"{START}(?:gsk_|xai-|r8_)[A-Za-z0-9]{{36,}}"),  # Groq, xAI, Replicate
    Rule("hvs.|hvb.", rf"{START}hv[sb]\.[\w-]{{24,}}", values.is_generated),  # Vault
    Rule("ntn_|sbp_|sgp_|glsa_", rf"{START}(?:ntn|sbp|sgp|glsa)_\w{{36,}}", values.is_generated),
    Rule("sntrys_|sntryu_", r"sntry[su]_[\w+/=]{40,}"),  # Sentry
    Rule("ATATT3", r"ATATT3[\w=-]{60,}"),  # Atlassian
    Rule("LTAI", rf"{START}LTAI[A-Za-z0-9]{{12,22}}{END}"),  # Alibaba Cloud
    Rule("AKID", rf"{START}AKID[A-Za-z0-9]{{32}}{END}"),  # Tencent Cloud
    Rule(":AA", rf"(?<=\d{{8}}):(AA[\w-]{{32,34}}){END}"),  # Telegram bots
    Rule("AGE-SECRET-KEY-1", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    # A private key's body: up to its closing line, whatever numbers or quotes its lines carry, or as far as it goes.
    Rule(
        "PRIVATE KEY-----|PRIVATE KEY BLOCK-----",
        r"(?s)PRIVATE KEY(?: BLOCK)?-----(?=(?:(?!-----).){0,200}?[A-Za-z0-9+/]{40})"
        r"(?:((?>(?:[^-]|-(?!----)){40,16000}))-----END|((?:[^-]{0,24}?[A-Za-z0-9+/=]{16,}+)+))",
    ),
)
