"""Cases are written with each secret as ⟦kind:value⟧, which gives both the input and the exact output."""

import base64
import random
import re
import string
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dejatui.text.redact import Secret, redact
from dejatui.text.versions import MARKER_PATTERN

ALPHANUMERIC = string.ascii_letters + string.digits
PLANTED = re.compile(r"⟦([a-z0-9-]+):(.*?)⟧", re.DOTALL)


def generated(length, alphabet=ALPHANUMERIC, seed=0):
    return "".join(random.Random(f"{length}/{seed}").choices(alphabet, k=length))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


RANDOM = generated(32)
HEX = generated(32, "0123456789abcdef")
UUID = f"{HEX[:8]}-{HEX[8:12]}-{HEX[12:16]}-{HEX[16:20]}-{HEX[20:]}"
AWS_ID = "AK" + "IA" + generated(16, string.ascii_uppercase + "234567")
AWS_SECRET = f"{generated(13)}/{generated(7)}+{generated(18)}"
GITHUB = "gh" + "p_" + generated(36)
JWT = ".".join([encoded('{"alg":"HS256"}'), encoded('{"sub":"12345678"}'), generated(43)])

PROVIDER_TOKENS = [
    ("aws-key", AWS_ID),
    ("github-token", GITHUB),
    ("github-token", "gh" + "s_" + generated(70)),
    ("github-token", f"github_pat_{generated(22)}_{generated(59)}"),
    ("gitlab-token", f"glpat-{generated(20)}"),
    ("openai-key", f"sk-{generated(48)}"),
    ("openai-key", f"sk-proj-{generated(30)}_{generated(700)}"),
    ("anthropic-key", f"sk-ant-api03-{generated(40)}-{generated(50)}"),
    ("npm-token", f"npm_{generated(36)}"),
    ("slack-token", f"xoxb-{generated(12, string.digits)}-{generated(24)}"),
    ("google-key", f"AIza{generated(35)}"),
    ("google-token", f"ya29.{generated(90)}"),
    ("stripe-key", f"sk_live_{generated(24)}"),
    ("huggingface-token", f"hf_{generated(34, string.ascii_letters)}"),
    ("pypi-token", f"pypi-{generated(120)}"),
    ("sendgrid-key", f"SG.{generated(22)}.{generated(43)}"),
    ("telegram-token", f"{generated(10, string.digits)}:AA{generated(33)}"),
    ("jwt", JWT),
]

SURROUNDINGS = {
    "alone": "{}",
    "sentence": "It uses {}.",
    "escaped newline": r'"one\n{}\ntwo"',
    "percent-encoded space": "q=use%20{}%20now",
    "percent-encoded equals": "next=a%3D{}%26b",
    "CJK": "这是{}请保密",
    "assignment": "export API_TOKEN={}",
    "JSON": '{{"token": "{}"}}',
    "header": "Authorization: Bearer {}",
    "URL": "https://x-access-token:{}@example.com/a/b.git",
}

MASKED = {
    "a password that looks like a type": "password: ⟦password:SuperSecret⟧",
    "environment": "DB_PASSWORD=⟦password:tulip42⟧",
    "environment word": "POSTGRES_PASSWORD=⟦password:postgres⟧ psql",
    "environment joined name": "PGPASSWORD=⟦password:tulip⟧ psql -h db",
    "environment symbols": "DB_PASS=⟦password:t&u;l#i$p(4!⟧",
    "environment with dot": "DB_PASSWORD=⟦password:Tulip.garden42⟧",
    "environment token": "CI_TOKEN=⟦token:tulip⟧",
    "environment key": f"MAILGUN_KEY=⟦api-key:{HEX}⟧",
    "environment suffix": f"SECRET_KEY_BASE=⟦api-key:{HEX}⟧",
    "environment stage suffix": "DB_PASSWORD_PROD=⟦password:tulip⟧",
    "shell default": "${DB_PASSWORD:-⟦password:tulip42⟧}",
    "Dockerfile": "ENV DB_PASSWORD ⟦password:tulip42⟧",
    "AWS secret": f"aws_secret_access_key = ⟦aws-secret-key:{AWS_SECRET}⟧",
    "AWS configure": f"aws configure set aws_secret_access_key ⟦aws-secret-key:{AWS_SECRET}⟧",
    "AWS CSV": f"⟦aws-key:{AWS_ID}⟧,⟦aws-secret-key:{AWS_SECRET}⟧",
    "YAML": "db:\n  password: ⟦password:hunter2⟧\n  port: 5432",
    "YAML word": "  password: ⟦password:swordfish⟧ # old",
    "YAML with line numbers": "    12→  password: ⟦password:swordfish⟧\n    13→",
    "YAML block": f"api_key: >-\n  ⟦api-key:{RANDOM}⟧\n",
    "YAML next line": "password:\n  ⟦password:tulip42⟧\n",
    "JSON name and value": '{"name": "API_KEY", "value": "⟦api-key:tulip42⟧"}',
    "property list": "<key>password</key><string>⟦password:tulip⟧</string>",
    "C array": 'char password[] = "⟦password:tulip⟧";',
    "key flag": "run --key ⟦api-key:tulip42⟧",
    "curl key as user": f"curl -u ⟦api-key:{RANDOM}⟧: example.com",
    "curl cookie": f'curl -b "session=⟦cookie:{RANDOM}⟧" example.com',
    "htpasswd": "htpasswd -bc users ann ⟦password:tulip⟧",
    "chpasswd": "echo 'ann:⟦password:tulip⟧' | chpasswd",
    "smbclient": "smbclient //files/a -U ann%⟦password:tulip⟧",
    "Oracle": "jdbc:oracle:thin:ann/⟦url-password:tulip⟧@db:1521",
    "prose word": "The password is ⟦password:swordfish⟧.",
    "YAML name and value": "- name: DB_PASSWORD\n  value: ⟦password:tulip42⟧",
    "INI": "[db]\npassword = ⟦password:swordfish⟧\n",
    "properties": "spring.datasource.password=⟦password:tulip⟧\n",
    "JSON": '{"password":"⟦password:tulip⟧","user":"ann"}',
    "JSON token": f'{{"token": "⟦token:{UUID}⟧"}}',
    "JSON escaped quote": r'{"password": "⟦password:tu\"lip⟧"}',
    "escaped JSON": r"{\"api_key\": \"⟦api-key:tulip42⟧\", \"n\": 1}",
    "twice escaped JSON": r"{\\\"password\\\":\\\"⟦password:tulip⟧\\\"}",
    "escaped lines": r'"A=1\nPASSWORD=⟦password:tulip42⟧\nB=2"',
    "unclosed quote": 'password="⟦password:tulip42⟧',
    "XML element": "<password>⟦password:tulip⟧</password>",
    "XML attribute": '<add key="ApiKey" value="⟦api-key:tulip42⟧"/>',
    "spaces": "passphrase = '⟦password:correct horse battery staple⟧'",
    "Go": f'KEY := "⟦api-key:{RANDOM}⟧"',
    "Go typed": 'var password string = "⟦password:tulip⟧"',
    "PHP arrow": "'secret' => '⟦secret:tulip42⟧',",
    "PHP define": "define('DB_PASSWORD', '⟦password:tulip⟧');",
    "typed": 'api_key: str = "⟦api-key:tulip42⟧"',
    "Rust": 'const TOKEN: &str = "⟦token:tulip42⟧";',
    "subscript": 'os.environ["API_KEY"] = "⟦api-key:tulip42⟧"',
    "keyword argument": 'connect(user="ann", password="⟦password:tulip⟧")',
    "setter": 'source.setPassword("⟦password:tulip⟧");',
    "comparison": 'if password == "⟦password:tulip42⟧":',
    "login pair": 'get(url, auth=("ann", "⟦password:tulip⟧"))',
    "short token": "token=⟦token:tulip42⟧",
    "digits": "passcode: ⟦password:493817⟧",
    "flag": "deploy --token ⟦token:x⟧ --yes",
    "flag with equals": "login --password=⟦password:tulip⟧ --user=ann",
    "flag quoted": "run --api-key '⟦api-key:tulip 42⟧'",
    "Java property": "java -Ddb.password=⟦password:tulip⟧ App",
    "mysql": "mysql -u root -p⟦password:X⟧ shop",
    "long and not ASCII": f"mysql -p⟦password:a{'я' * 100}⟧",
    "mysql quoted": "mysqldump -e \"a; b\" -p'⟦password:tu lip⟧' shop",
    "curl": "curl -u a:⟦password:b⟧ https://example.com",
    "curl continued": "curl 'https://example.com?a&b' \\\n  --user \"ann:⟦password:tu lip⟧\"",
    "sshpass": "sshpass -p ⟦password:tulip⟧ ssh -p 22 host",
    "docker login": "docker login -u ann -p ⟦password:tulip⟧ example.com",
    "redis": "redis-cli -h db -a ⟦password:tulip⟧ ping",
    "openssl": "openssl rsa -passin pass:⟦password:tulip⟧ -in a.pem",
    "sudo": "echo '⟦password:tulip⟧' | sudo -S true",
    "MySQL user": "CREATE USER ann IDENTIFIED BY '⟦password:tulip⟧';",
    "PostgreSQL user": "ALTER USER ann WITH PASSWORD '⟦password:tulip⟧';",
    "netrc": "machine example.com login ann password ⟦password:tulip⟧",
    "netrc lines": "machine example.com\n  login ann\n  password ⟦password:tulip⟧\n",
    "pgpass": "db:5432:shop:ann:⟦password:tulip⟧",
    "npmrc": f"//registry.example.com/:_authToken=⟦token:{UUID}⟧",
    "URL": "postgres://app:⟦url-password:tulip⟧@db:5432/app",
    "URL without user": "redis://:⟦url-password:tulip42⟧@cache",
    "URL with at sign": "amqp://ann:⟦url-password:tu@lip#4⟧@queue/a",
    "URL with slash": "mysql://ann:⟦url-password:tu/lip⟧@db/a",
    "URL with token only": f"https://⟦url-password:{HEX}⟧@example.com/a.git",
    "URL encoded": "u=https%3A%2F%2Fann%3A⟦url-password:tulip⟧%40example.com",
    "Go DSN": "ann:⟦url-password:tulip⟧@tcp(db:3306)/shop",
    "query": f"https://example.com/?key=⟦api-key:{HEX}⟧&password=⟦password:tulip⟧&page=2",
    "query encoded": "next=a%26password%3D⟦password:tulip42⟧%26b",
    "signed URL": f"https://example.com/a?sv=1&sig=⟦secret:{RANDOM}%3D⟧&sp=r",
    "connection string": "Server=db;User Id=sa;Password=⟦password:tulip⟧;Encrypt=true",
    "storage account": f"AccountName=a;AccountKey=⟦api-key:{RANDOM}+/==⟧;EndpointSuffix=b",
    "webhook": f"https://hooks.slack.com/services/⟦webhook-url:T01/B02/{generated(24)}⟧",
    "bearer": f"curl -H 'Authorization: Bearer ⟦bearer-token:{RANDOM}⟧' example.com",
    "bearer short": "authorization: bearer ⟦bearer-token:tulip4⟧",
    "bearer without header": f'"auth_token": "Bearer ⟦bearer-token:{RANDOM}⟧"',
    "basic": f"Authorization: Basic ⟦basic-auth:{encoded('ann:tulip42')}⟧",
    "token scheme": f"Authorization: token ⟦bearer-token:{HEX}⟧",
    "key header": f'-H "X-Api-Key: ⟦api-key:{UUID}⟧"',
    "cookies": f"Cookie: theme=dark; sid=⟦cookie:tulip42⟧; a=⟦cookie:{RANDOM}⟧",
    "prose": "the password is ⟦password:tulip42⟧.",
    "prose with owner": "The password for the admin user is ⟦password:tulip42⟧, I think",
    "prose quoted": 'my password is "⟦password:tulip⟧"',
    "prose without verb": "log in with password ⟦password:tulip42⟧ please",
    "prose key": f"My API key is ⟦api-key:{HEX}⟧",
    "prose token": f"use the token ⟦token:{RANDOM}⟧ for now",
    "Markdown": "**Password:** `⟦password:tulip⟧`",
    "Markdown table": "| password | ⟦password:tulip42⟧ |",
    "German": "Das Passwort lautet ⟦password:tulpe42⟧",
    "Spanish": "Contraseña: ⟦password:tulipán42⟧",
    "French": "mot de passe : ⟦password:tulipe42⟧",
    "Portuguese": "senha=⟦password:tulipa⟧",
    "Russian": "Пароль: ⟦password:тюльпан42⟧",
    "Chinese": "数据库密码：⟦password:tulip42⟧，请保密",
    "Japanese": "パスワードは「⟦password:tulip⟧」です",
    "Korean": "비밀번호는 ⟦password:tulip42⟧입니다",
    "a marker is no label": "DB_PASSWORD=⟦password:tulip42⟧: error1045 at login",
    "beside a marker": "→ password=[redacted:password] token=⟦token:tulip42⟧",
    "several among wide characters": f"⟦aws-key:{AWS_ID}⟧ → ⟦jwt:{JWT}⟧ ⟦github-token:{GITHUB}⟧",
}

KEPT = {
    "switches": ["RELEASER_FORCE_TOKEN=github"],
    "calls": ["token = lexer.next_token()", "password = getpass()", "secret = b64decode(raw)"],
    "attributes": ["password=self.password", "api_key: config.apiKey,", "secret = s3.secret"],
    "counts": ["max_tokens=4096", "MAX_TOKENS=100000", "token_count: 1234567", "PASSWORD_MIN_LENGTH=12"],
    "variables": [
        "sorted(a, key=len)",
        "password=password",
        "connect(password=given, port=1)",
        "self.password = plain",
        "{password:e,user:t}",
        "password = password1",
        "password: newPassword",
        "if password == other:",
        "if not password:\n    continue\n",
        "show ? 'password' : 'search'",
    ],
    "types": ["password: str", "password: SecretStr", "token: Optional[str] = None", "Secret::new(a1)"],
    "look-ups": ['token = os.environ["X"]', "apiKey: process.env.API_KEY", 'get("password", "")'],
    "templates": [
        "token: ${{ secrets.X }}",
        "--token $TOKEN",
        'PASSWORD="$(cat file)"',
        "password: '{{ vault_db }}'",
        'f"password={password}"',
        "password=%s",
        "Authorization: Bearer ${TOKEN}",
        "postgres://app:${DB_PASSWORD}@db/app",
        "${PASSWORD:?unset}",
        'curl -u "$USER:$PASS" example.com',
    ],
    "placeholders": [
        "api_key=<your-key>",
        "API_KEY=your-api-key-here",
        'password: "********"',
        "OPENAI_API_KEY=sk-...",
        "ghp_" + "x" * 36,
        "postgres://user:password@host/db",
        "Authorization: Bearer YOUR_TOKEN",
        "--password PASSWORD",
        "PASSWORD=\nUSER=ann",
    ],
    "hashes and ids": [
        f"commit {HEX}01234567",
        UUID,
        f"cache_key={HEX}",
        f'"key": "{UUID}"',
        f"next_page_token={RANDOM}",
        f"toolu_01{generated(22)}",
        f"publicKey: {RANDOM}",
        f"secret_id: {UUID}",
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop-Ab12Cd",
    ],
    "paths": [
        "PWD=/app",
        "password_file=/run/secrets/db",
        "private_key: ~/.ssh/id_ed25519",
        "/etc/passwd:root:x:0:0",
        "src/token.py:12:import os",
        "http://localhost:3000/@scope/name",
        "ssh://git@example.com:22/a.git",
    ],
    "names": [
        "task-runner-with-a-long-kebab-name",
        "sk-learn-compatible-estimator-v2",
        "npm_config_registry_url",
        "secretName: shop-tls",
        "secret: shop-credentials",
        'ACCESS_TOKEN = "access_token"',
        'key="user_profile_settings"',
        "id-token: write",
        '"generate-password": "1.7.1"',
    ],
    "prose": [
        "The token is expired, and the password is required.",
        "Pass the --token flag, or use --password to log in.",
        "The password is hashed. The password is weak.",
        " executing a\n-pass statement.",
        "Bearer authentication and Basic Authentication",
        "password: must be at least 8 characters",
        'password = input("Password: ") + input("Again: ")',
        '"password": "Enter your password"',
        "Permission denied (publickey,password).",
        "Access denied (using password: YES)",
        "密码：不能为空",
        "--- PASS: TestParse8Base64Literal (0.00s)",
    ],
    "other options": ["mysql -u root -p shop", "mkdir -p a && ssh -p 22 b", "find /var/lib/mysql -print"],
    "PEM without a private body": [
        f"-----BEGIN PUBLIC KEY-----\n{generated(64)}\n-----END PUBLIC KEY-----",
        "It starts with -----BEGIN " + "PRIVATE KEY----- and ends with -----END PRIVATE KEY-----.",
        "-----BEGIN " + "PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
    ],
}

BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
LINES = [generated(64, ALPHANUMERIC + "+/", seed) for seed in range(3)] + ["+" + generated(63), "q1w2e3=="]
# What stands before the key, between its lines and after it.
PEM_LAYOUTS = {
    "whole": (f"{BEGIN}\n", "\n", f"\n{END}\n"),
    "one line": (f"{BEGIN} ", " ", f" {END}"),
    "no breaks": (BEGIN, "", END),
    "escaped": (rf'"private_key": "{BEGIN}\n', r"\n", rf'\n{END}\n"'),
    "twice escaped": (rf"{BEGIN}\\n", r"\\n", rf"\\n{END}"),
    "indented": (f"key: |\n  {BEGIN}\n  ", "\n  ", f"\n  {END}"),
    "numbered": (f"  1→{BEGIN}\n  2→", "\n  3→", f"\n  4→{END}"),
    "grep": (f"keys/a.pem:1:{BEGIN}\nkeys/a.pem-2-", "\nkeys/a.pem-3-", f"\nkeys/a.pem-4-{END}"),
    "added": (f"+{BEGIN}\n+", "\n+", f"\n+{END}"),
    "removed": (f"-{BEGIN}\n-", "\n-", f"\n-{END}"),
    "concatenated": (f'"{BEGIN}\\n" +\n  "', '\\n" +\n  "', f'\\n" +\n  "{END}"'),
    "encrypted": (f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{HEX}\n\n", "\n", f"\n{END}"),
    "without its end": (f"{BEGIN}\n", "\n", "\n\nThat is all."),
    "without its start": ("It ends so:\n", "\n", f"\n{END}"),
}


def assert_masks(case):
    expected = []
    for found in PLANTED.finditer(case):
        before = PLANTED.sub(r"[redacted:\1]", case[: found.start()])
        expected.append(Secret(found[1], found[2], len(before)))
    masked = PLANTED.sub(r"[redacted:\1]", case)
    assert redact(PLANTED.sub(r"\2", case)) == (masked, expected)
    assert redact(masked) == (masked, [])


@pytest.mark.parametrize(("kind", "token"), PROVIDER_TOKENS, ids=[kind for kind, _ in PROVIDER_TOKENS])
def test_a_provider_token_has_one_kind_and_value_wherever_it_stands(kind, token):
    for surrounding in SURROUNDINGS.values():
        assert_masks(surrounding.format(f"⟦{kind}:{token}⟧"))


@pytest.mark.parametrize("name", MASKED)
def test_only_the_value_is_masked(name):
    assert_masks(MASKED[name])


@pytest.mark.parametrize("name", KEPT)
def test_look_alikes_are_kept(name):
    assert [redact(text) for text in KEPT[name]] == [(text, []) for text in KEPT[name]]


@pytest.mark.parametrize("name", PEM_LAYOUTS)
def test_a_private_key_has_one_value_in_every_layout(name):
    before, between, after = PEM_LAYOUTS[name]
    masked = f"{before}[redacted:private-key]{after}"
    secret = Secret("private-key", "".join(LINES), len(before))
    assert redact(before + between.join(LINES) + after) == (masked, [secret])
    assert redact(masked) == (masked, [])


@pytest.mark.parametrize(
    ("kind", "template"),
    [
        ("bearer-token", "Authorization: Bearer {}"),
        ("url-password", "postgres://app:{}@db/app"),
        ("api-key", '"api_key": "{}"'),
        ("secret", "export WEBHOOK_SECRET={}"),
        ("password", "password: {}"),
    ],
)
def test_generated_values_are_masked_whatever_they_hold(kind, template):
    for seed in range(500):
        assert_masks(template.format(f"⟦{kind}:{generated(18 + seed % 23, seed=seed)}⟧"))


@pytest.mark.parametrize("unit", ["a", "Zm9v", "-----BEGIN", "://", '"', "'\\", "eyJ", "key"])
def test_a_megabyte_line_hides_no_secret_after_it(unit):
    line = unit * (1_000_000 // len(unit))
    assert redact(f"{line}\n{GITHUB}")[0] == f"{line}\n[redacted:github-token]"


def test_a_very_long_value_is_masked_to_its_end():
    assert_masks(f"API_KEY=⟦api-key:{generated(20_000)}⟧ next")


FRAGMENTS = [
    *["password", "token", "密码", "пароль", "Bearer ", "Cookie: sid", "curl -u ", "://", "[redacted:jwt]"],
    *["=", ": ", ":", "@", '"', "'", "\\", "\n", " ", "é", "→", "tulip42", RANDOM, GITHUB, AWS_ID, JWT],
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_any_text_can_be_restored_from_its_secrets_and_is_masked_once(text):
    masked, secrets = redact(text)
    assert redact(masked) == (masked, [])
    for secret in reversed(secrets):
        marker = re.compile(MARKER_PATTERN).match(masked, secret.start)
        assert marker[0] == f"[redacted:{secret.kind}]"
        masked = masked[: secret.start] + secret.value + masked[marker.end() :]
    assert masked == text


def test_the_version_and_marker_load_without_re2():
    script = "import sys, dejatui.text.versions; sys.exit('re2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1]).returncode == 0
