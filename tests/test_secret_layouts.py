"""Secrets that stand away from their label, in any gutter. Cases are written as in test_redact.py."""

import pytest

from dejatui.text.redact import redact
from tests.test_redact import HEX, MASKED, RANDOM, assert_masks, encoded

PASSWORD, SECRET, TOKEN, KEY = (f"⟦{kind}:tulip42⟧" for kind in ("password", "secret", "token", "api-key"))
UUID = "-".join(HEX[:length] for length in (8, 4, 4, 4, 12))

SHAPES = [
    f"${{DB_PASSWORD-{PASSWORD}}}",
    f"AUTH {PASSWORD}\nPING",
    f"127.0.0.1:6379> auth ann {PASSWORD}\nOK",
    f"redis-cli -h db AUTH {PASSWORD}",
    f"vault write auth/approle/login secret_id=⟦secret:{UUID}⟧",
    f"secret_id           ⟦secret:{UUID}⟧\nsecret_id_accessor  {UUID}",
    "DB_PASSWORD=⟦password:Xy(tulip42⟧",
    "DB_PASSWORD=⟦password:Xy[tulip42⟧ make run",
    "DB_PASSWORD=⟦password:(tulip42⟧\nA=1",
    "password: ⟦password:qZ(x7)kP2@wv⟧",
    f"deploy --token \\\n  {TOKEN} \\\n  --yes",
    f"mysql -u root \\\n  -h db \\\n  -p{PASSWORD}",
    f"args:\n- --password\n- {PASSWORD}",
    f'args:\n  - "--api-key"\n  - "{KEY}"',
    f'run(["cli", "--token",\n  "{TOKEN}"])',
    f"process.env.JWT_SECRET || '{SECRET}'",
    f'process.env.JWT_SECRET ??\n  "{SECRET}"',
    f'os.environ.get("API_KEY") or "{KEY}"',
    f'ENV.fetch("DB_PASSWORD") {{ "{PASSWORD}" }}',
    f"getenv('DB_PASSWORD') ?: '{PASSWORD}'",
    f'var("JWT_SECRET").unwrap_or_else(|_| "{SECRET}".into())',
    f"{{{{ db_password | default('{PASSWORD}') }}}}",
    f'add_argument("--password", default="{PASSWORD}")',
    f'password: str = Field(default="{PASSWORD}")',
    f'variable "db_password" {{ default = "{PASSWORD}" }}',
    f'variable "db_password" {{\n  description = "App"\n  type = string\n  default = "{PASSWORD}"\n}}',
    f"DBPassword:\n  Type: String\n  NoEcho: true\n  Default: {PASSWORD}",
    f'"adminPassword": {{\n  "value": "{PASSWORD}"\n}}',
    f'{{"ParameterKey":"DBPassword","ParameterValue":"{PASSWORD}"}}',
    f"ParameterKey=DBPassword,ParameterValue={PASSWORD}",
    f"- ParameterKey: DBPassword\n  ParameterValue: {PASSWORD}",
    f"kind: Secret\nmetadata:\n  name: db1\ndata:\n  url: ⟦secret:{encoded('a:tulip42@db')}⟧\ntype: Opaque",
    f'const API_KEY =\n  "{KEY}";',
    f'const apiKey: string =\n  "{KEY}";',
    f'API_KEY = \\\n  "{KEY}"',
    f"password: |+\n  {PASSWORD}",
    f"password: !!str {PASSWORD}",
    f"<key>password</key>\n<string>{PASSWORD}</string>",
    f"gh secret set NPM_TOKEN --body {PASSWORD}",
    f"echo {PASSWORD} | wrangler secret put A",
    f"aws ssm put-parameter --value {SECRET} --type SecureString",
    f"ssh-keygen -t ed25519 -N '{PASSWORD}'",
    f"rabbitmqctl add_user ann {PASSWORD}",
    f'ConvertTo-SecureString "{PASSWORD}" -AsPlainText',
    f"sqlplus ann/{PASSWORD}@db",
    f'smtp.login("ann@example.com", "{PASSWORD}")',
    f'DriverManager.getConnection(url, "root", "{PASSWORD}")',
    f'jwt.sign({{ id: 1 }}, "{SECRET}")',
    f'psk="{PASSWORD}"',
    f"HASH_SALT=⟦secret:{RANDOM}⟧",
    f'MNEMONIC="⟦secret:{" ".join(["tulip", "rose", "fern"] * 4)}⟧"',
    f"Unseal Key 1: ⟦api-key:{RANDOM}⟧\nUnseal Key 2: ⟦api-key:{HEX}⟧",
    f"A temporary password is generated for root@localhost: {PASSWORD}",
]

GUTTERS = ["+", "-", "{:6}→", "{:6}\t", "{:05}| ", "{} | ", "L{}: ", "{}:", "src/a.conf-{}-", "{:4} +", "> "]

LOOK_ALIKES = [
    "${DB_PASSWORD-} ${DB_PASSWORD-unset} ${MAX_TOKEN-1} ${API_KEY-$OTHER}",
    "run vault login first, then retry",
    "wandb login failed: 401",
    "vault login role=my-role",
    "the internet user base 2024Q1",
    "ConvertTo-SecureString (Get-Content a)",
    "sqlplus scripts/run.sql",
    "AUTH CRAM-MD5",
    "AUTH <password>",
    "NOAUTH oauth2",
    "// AUTH middleware",
    "redis-cli AUTH $REDIS_PASSWORD",
    "redis-cli ping returns an auth error here",
    "redis-cli gives auth errors",
    "redis-cli get auth",
    f'get_secret(secret_id="{UUID}")',
    'name = token || "anonymous"',
    'print(os.environ.get("API_KEY") or "(not set)")',
    'errors.password || "Password is required"',
    'if password or "abc123" in line:',
    'add_argument("--token", "-t")',
    'option("--token", "API token")',
    "- --password\n- --user",
    "- --token\n- $(TOKEN)",
    "login --no-password \\\n  shop",
    'variable "db_password" {\n  type = string\n}\nvariable "zone" {\n  default = "west42"\n}',
    "token:\n  description: x\n  default: ${{ github.token }}",
    'if password:\n    value = "basic-login"',
    "Password:\nroot@host1",
    "Pass 1: Checking inodes",
    "PASSWORD=(one1 two2)",
    "PASSWORD=creds[1]",
    "secret = (char*)buf123;",
    "secret: [u8; 32],",
    "password: z.string().min(8).max(64),",
    "password: &mut String,",
    'jwt.decode(token, "HS256")',
    "net user ann /delete",
    'ssh-keygen -N "" -f id1',
    "aws ssm put-parameter --type String --value west42",
    "kind: Secret\ntype: Opaque\n---\nkind: ConfigMap\ndata:\n  zone: west42",
    '#define SSL_TXT_PSK "PSK"',
    "if not password:\n    continue",
]


def behind(gutter, text):
    numbered = (gutter.format(number) + line for number, line in enumerate(text.split("\n"), 9))
    return "\n".join(["*** /work/a", *numbered])


@pytest.mark.parametrize("case", SHAPES)
def test_a_value_away_from_its_label_is_masked(case):
    assert_masks(case)


@pytest.mark.parametrize("gutter", GUTTERS)
def test_a_gutter_hides_no_secret(gutter):
    for case in [*SHAPES, *MASKED.values()]:
        assert_masks(behind(gutter, case))


@pytest.mark.parametrize(
    ("unchanged", "line"),
    [
        (" - name: DB_PASSWORD", "  value: {}"),
        (" password: >-", "  {}"),
        (" - --password", "- {}"),
        (' variable "db_password" {\n   type = string', '  default = "{}"'),
    ],
)
def test_both_sides_of_a_change_belong_to_the_label_above(unchanged, line):
    new = line.format("⟦password:rose4217⟧")
    assert_masks(f"*** /work/a\n{unchanged}\n-{line.format(PASSWORD)}\n+{new}")
    assert_masks(f"*** /work/a\n{unchanged}\n-{line.format('$OLD')}\n+{new}")


@pytest.mark.parametrize("gutter", ["", "+", "{:6}→"])
def test_look_alikes_are_kept(gutter):
    assert [text for text in LOOK_ALIKES if redact(behind(gutter, text))[1]] == []
