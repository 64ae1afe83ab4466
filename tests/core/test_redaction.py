import json
import random
import string
import uuid
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.core.redaction import MASK, redact
from backstory.core.redaction.providers import provider_rules
from backstory.core.redaction.rule import Rule
from backstory.core.text import printable

chance = random.Random(4)
UPPER, HEX = string.ascii_uppercase + "234567", "0123456789abcdef"


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(chance.choices(alphabet, k=length))


TOKENS = {
    "aws": "AKIA" + made_up(16, UPPER),
    "github": "ghp_" + made_up(36),
    "github fine-grained": f"github_pat_{made_up(22)}_{made_up(59)}",
    "gitlab": "glpat-" + made_up(20),
    "openai": f"sk-proj-{made_up(40)}_{made_up(40)}",
    "anthropic": f"sk-ant-api03-{made_up(50)}-{made_up(42)}AA",
    "deepseek": "sk-" + made_up(32, HEX),
    "stripe": "sk_live_" + made_up(24),
    "slack": f"xoxb-{made_up(12, string.digits)}-{made_up(13, string.digits)}-{made_up(24)}",
    "google": "AIza" + made_up(35),
    "google oauth": "ya29." + made_up(90),
    "jwt": f"eyJ{made_up(30)}.eyJ{made_up(60)}.{made_up(43)}",
    "npm": "npm_" + made_up(36),
    "pypi": "pypi-AgEIcHlwaS5vcmc" + made_up(70),
    "docker": "dckr_pat_" + made_up(27),
    "hugging face": "hf_" + made_up(34, string.ascii_letters),
    "groq": "gsk_" + made_up(52),
    "sendgrid": f"SG.{made_up(22)}.{made_up(43)}",
    "shopify": "shpat_" + made_up(32, HEX),
    "digitalocean": "dop_v1_" + made_up(64, HEX),
    "databricks": "dapi" + made_up(32, HEX),
    "vault": "hvs." + made_up(90),
    "alibaba": "LTAI" + made_up(20),
    "doppler": "dp.pt." + made_up(43),
    "postman": f"PMAK-{made_up(24, HEX)}-{made_up(34, HEX)}",
    "pulumi": "pul-" + made_up(40, HEX),
    "github, cut off": "ghp_" + made_up(25),
    "tencent": "AKID" + made_up(32),
}
SURROUNDINGS = {
    "prose": lambda secret: f"I used {secret} and it worked.",
    "chinese": lambda secret: f"用的是{secret}，可以了",
    "json": lambda secret: json.dumps({"output": f"first line\n{secret}\nlast"}),
    "url": lambda secret: f"https://example.com/a?v={secret}&page=2",
    "escaped url": lambda secret: "https://example.com/?next=" + quote(f"/a?v={secret}"),
}
KEY_BODY = "\n".join(made_up(64) for _ in range(5))
IN_CONTEXT = [
    ("DB_PASSWORD={}", "letmein"),
    ("BACKUP_PASSPHRASE={}\nDEBUG=1", "correct horse battery staple"),
    ("export PGPASSWORD='{}'", "two words"),
    ("POSTGRES_PASSWORD: {}", "swordfish"),
    ("  password: {}", "Tr0ub4dor&3"),
    ('connect(user="app", password="{}")', "swordfish"),
    ('{{"client_secret": "{}"}}', made_up(30)),
    ("Server=db;User Id=sa;Password={};Encrypt=true", "Summer!"),
    ("postgres://app:{}@db.internal:5432/shop", "p@ss-w0rd"),
    ("redis://:{}@cache:6379", "swordfish"),
    ("https://example.com/login?user=a&password={}&next=b", "swordfish"),
    ("https://example.com/v1?access_token={}&page=2", made_up(32, HEX)),
    ("https://a.blob.core.windows.net/c?sv=2024&sig={}", made_up(44) + "%3D"),
    ("aws_secret_access_key = {}", made_up(20) + "/" + made_up(19)),
    ("AccountName=a;AccountKey={};", made_up(86) + "=="),
    ("X-Api-Key: {}", str(uuid.UUID(int=chance.getrandbits(128)))),
    ("TWILIO_AUTH_TOKEN={}", made_up(32, HEX)),
    ("curl -H 'Authorization: Bearer {}' localhost", made_up(40)),
    ("Authorization: Basic {}", "YWRtaW46c3dvcmRmaXNo"),
    ("curl -s -u admin:{} localhost", "swordfish"),
    ("name,password,role\nana,{},admin\n", "swordfish"),
    ('"url";"user";"password"\r\n"a;b";"ana";"{}"', "p;w,d"),
    ("password\tuser\n{}\tana", "swordfish"),
    ("env:\n- value: {}\n  name: DB_PASSWORD\n- value: shop\n  name: DB_NAME", "swordfish"),
    ("127.0.0.1:6379> auth {}\nOK", "swordfish"),
    ("redis-cli -h cache AUTH default {}", "swordfish"),
    ("port 6379\nmasterauth {}\n", "swordfish"),
    ("mysql -u root -p{} shop", "swordfish"),
    ("CREATE USER app IDENTIFIED BY '{}';", "swordfish"),
    ("the admin password is {} for now", "hunter22"),
    ("数据库密码是{}，别外传", "Zx9!mq27"),
    ("https://hooks.slack.com/services/{}", f"T0{made_up(8, UPPER)}/B0{made_up(8, UPPER)}/{made_up(24)}"),
    ("https://api.telegram.org/bot1234567890:{}/getMe", "AA" + made_up(33)),
    ("-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----", f"\n{KEY_BODY}\n"),
    ("-----BEGIN OPENSSH PRIVATE KEY-----{}", f"\n{KEY_BODY}"),
]
ORDINARY = [
    f"commit {made_up(40, HEX)}",
    f"image@sha256:{made_up(64, HEX)}",
    f'"integrity": "sha512-{made_up(86)}=="',
    f'{{"key": "{uuid.UUID(int=7**45)}", "cache_key": "{made_up(32, HEX)}"}}',
    "def login(user: str, password: str, token: Token | None = None):",
    "connect(password=password, token=self.access_token, api_key=os.environ['API_KEY'])",
    "password = form.cleaned_data.get('password1')",
    "if password == confirm_password2: pass",
    "const token = await getAccessToken2(clientId);",
    'DB_PASSWORD=${DB_PASSWORD} API_KEY="<your key>" SECRET=$SECRET',
    "postgres://user:${PASSWORD}@localhost:5432/db and http://localhost:8080/a@b",
    '"password": "Password must have 8 characters"',
    "max_tokens=4096, input_tokens: 1234567890123",
    "the task-scheduler-configuration-v2-document and sk-learn-compatible-estimators",
    "Bearer authentication is described above; the password is required.",
    "PWD=/home/me/shop",
    'if "-----BEGIN PRIVATE KEY-----" in text: print("-----END PRIVATE KEY-----")',
    "密码使用 bcrypt 存储，密钥是 AES-256 的",
    "lone surrogate \ud800",
]


@pytest.mark.parametrize("place", SURROUNDINGS)
def test_tokens_are_masked_and_their_surroundings_kept(place):
    surround = SURROUNDINGS[place]
    expected = surround("HERE").replace("HERE", MASK)
    assert {kind: redact(surround(secret)) for kind, secret in TOKENS.items()} == dict.fromkeys(TOKENS, expected)


@pytest.mark.parametrize(("template", "secret"), IN_CONTEXT)
def test_secrets_known_by_their_context_are_masked_also_inside_json(template, secret):
    assert redact(template.format(secret)) == template.format(MASK)
    assert json.loads(redact(json.dumps(template.format(secret), ensure_ascii=False))) == template.format(MASK)


@pytest.mark.parametrize("text", ORDINARY)
def test_hashes_ids_and_code_are_left_alone(text):
    assert redact(text) == text


def shapes(name):
    """A file's lines, in which ⏎ stands for a line break."""
    return [line.replace("⏎", "\n") for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


@pytest.mark.parametrize("shape", shapes("labelled_secrets.txt"))
def test_a_secret_with_a_label_is_masked(shape):
    """In the shapes, § stands for a password and ¶ for a token."""
    tokens = ["q7ZrT2mKx9Lw4VbN8sYc", "9f3c07be41d85a26c0e7b1f4a8d2935e"]
    for secret in tokens if "¶" in shape else ["Xk93mfPq2z", "Summer2024!", "hunter22", "swordfish9"]:
        text = shape.replace("§", secret).replace("¶", secret)
        for form in (text, text.replace("\n", "\r\n"), json.dumps(text, ensure_ascii=False)):
            masked = redact(form)
            assert MASK in masked and secret not in masked


@pytest.mark.parametrize(("rule", "between"), [("", ","), ("", "\t"), ("---|---|---\n", " | "), ("--+--+--\n", " | ")])
def test_every_secret_column_of_a_long_table_is_masked(rule, between):
    def table(rows):
        return between.join(["user", "password", "api_token"]) + f"\n{rule}" + "\n".join(map(between.join, rows))

    rows = [(f"user{number}", f"Xk93mf{number}!", made_up(32, HEX)) for number in range(600)]
    assert redact(table(rows)) == table((user, MASK, MASK) for user, _, _ in rows)


@pytest.mark.parametrize("text", shapes("labelled_code.txt"))
def test_a_label_without_a_secret_is_left_alone(text):
    assert redact(text) == text


def test_every_providers_pattern_compiles():
    assert all(rule.matcher.match(b"ordinary words") is None for rule in provider_rules())


FRAGMENTS = [*TOKENS.values(), *(t.format(s) for t, s in IN_CONTEXT), MASK, "password=", "密码", *"\"'\\ \n=:@é"]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=8).map("".join))
def test_masking_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize("keyword", ["sk-", "AIza", "cookie: a=", "password=", "token=x."])
def test_a_keyword_repeated_through_a_long_text_is_not_judged_at_each_place(keyword, monkeypatch):
    judged, secrets = [], Rule.secrets

    def counting(rule, found):
        judged.append(rule)
        return secrets(rule, found)

    monkeypatch.setattr(Rule, "secrets", counting)
    token = TOKENS["github"]
    assert token not in redact(f"{keyword * 20_000} {token}")
    assert len(judged) < 500


@pytest.mark.parametrize("coloured", ["\x1b[31m{}{}\x1b[0m", "{}\x1b[1m{}", "{}\x00{}"])
def test_colour_codes_do_not_hide_a_secret(coloured):
    assert printable(redact(coloured.format("ghp_aB3dE5gH7jK9", "mN1pQ3sT5vW7yZ9bC1dE3fG5"))) == "[REDACTED]"
