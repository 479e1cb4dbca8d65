import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryd.rules.secrets.redaction import MASK, redact

# Keys are put together here so that secret scanners find none in the source.
BODY = "a1B2c3D4e5F6g7H8i9J0" * 2
KEYS = [
    *(prefix + BODY for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "ghp_", "github_pat_", "glpat-")),
    *(prefix + BODY for prefix in ("xoxb-123-", "AIza", "ya29.", "sk_live_", "npm_", "pypi-Ag", "hf_")),
    "sk-" + "0123456789abcdef" * 2,
    "AKIA" + "FAKE0123" * 2,
    "eyJ" + BODY + ".eyJ" + BODY + "." + BODY,
]
BEGIN = "-----BEGIN RSA " + "PRIVATE KEY-----"
END = "-----END RSA " + "PRIVATE KEY-----"

# "§" stands for the secret.
PLACES = [
    "DB_PASSWORD=§",
    "export OPENAI_API_KEY='§' && run",
    "PGPASSWORD=§ psql -h db",
    "GITHUB_TOKEN=§\nDEBUG=1",
    '{"api_key": "§", "port": 1}',
    '{"clientSecret":"§"}',
    '{\\"password\\": \\"§\\"}',
    "db:\n  password: §\n  host: db",
    'token = "§"  # rotated monthly',
    'password: str = "§"',
    "connect(user='app', password='§')",
    "<password>§</password>",
    "**Password:** §",
    "Server=db;Password=§;User Id=app",
    "login --password § --verbose",
    "login --api-key=§",
    "curl -s -u admin:§ https://example.com",
    "curl --user 'admin:§' https://example.com",
    "mysql -u root -p§ shop",
    "redis-cli -p 6380 -a § ping",
    "CREATE USER app IDENTIFIED BY '§';",
    "Authorization: Bearer §",
    '-H "Authorization: Basic §"',
    "send Bearer § with it",
    "postgres://app:§@db.example.com:5432/shop",
    "redis://:§@localhost",
    "地址是mysql://root:§@db/shop，别外传",
    "https://example.com/a?access_token=§&page=2",
    "https://example.com/a?page=2&token=§",
    "The password is §.",
    "my password for the staging database is §, keep it safe",
    "I changed the password to § yesterday",
    "The API key is `§`",
    "please rotate the staging token to §",
    "PROXY_PASS=§",
    "user admin, password §",
    "数据库密码是 §",
    "数据库密码是§，不要外传",
    "密码是§然后登录",
    "密码：§。",
    "密码: §",
    "口令为§",
    "密钥为 “§”",
    "令牌为§；",
    "密码改成了 §",
    "账号 admin 密码 §",
    "我的token是§",
    "设置DB_PASSWORD=§即可",
]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("place", ["§", "use §.", "用这个§就行", '["§"]'])
def test_a_known_key_is_masked_anywhere(key, place):
    assert redact(place.replace("§", key)) == place.replace("§", MASK)


@pytest.mark.parametrize("secret", ["Fake-Pw-123", BODY])
@pytest.mark.parametrize("place", PLACES)
def test_only_the_value_is_masked(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", MASK)


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("postgres://app:§@db.example.com/shop", "p@ss/w#rd!"),
        ("amqp://app:§@broker", "p@ss:1"),
        ("https://app:§@example.com/pkg@1.2", "plain"),
        ("smtp://me@example.com:§@mail.example.com", "plain"),
        ("https://example.com/blob?sv=1&sig=§", BODY + "%3D"),
        ("https://hooks.slack.com/services/T0/B0/§", BODY),
        ('password = "§"', "correct horse battery staple"),
        ('"password": "§"', 'a\\"b1'),
        ("POSTGRES_PASSWORD: §", "postgres"),
        ("DB_PASSWORD=§", "$2b$12$abc"),
        ("DB_PASSWORD=§", "a&b;c,d!"),
        ("DB_PASSWORD=§", "Amazing"),
        ("DB_PASSWORD=§", "S3cr3t[x"),
        ("密码：\n§", "Fake-Pw-123"),
        ("API_KEY=§", "123e4567-e89b-12d3-a456-426614174000"),
        ("MAPS_KEY=§", BODY),
        ("AWS_SECRET_ACCESS_KEY=§", "/" + BODY + "/x+y"),
        ("--password §", "x"),
        ("the password is §", "swordfish"),
        ("the password is §", "P@ssw0rd!"),
        ("my PIN is §", "4821"),
        ("密码是§", "123456"),
        ("口令是「§」", "芝麻开门"),
        (f"{BEGIN}\n§\n{END}\nafter", f"{BODY}\n{BODY}\nAb=="),
        (f'"{BEGIN}\\n§\\n{END}\\n"', f"{BODY}\\n{BODY}"),
        (f"{BEGIN}\n§", f"{BODY}\n{BODY}\nAb"),
        (f"{BEGIN}\n§\n\nWhy is it refused?", f"Proc-Type: 4,ENCRYPTED\n\n{BODY}\n{BODY}"),
    ],
)
def test_awkward_values_are_masked_whole(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "fixed in " + "0123abcd" * 5,
        "request 123e4567-e89b-12d3-a456-426614174000 on v2.4.1",
        "API_KEY=$API_KEY",
        "token: ${TOKEN}",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        'password = os.environ["DB_PASSWORD"]',
        'api_key = os.getenv("KEY")',
        "apiKey: process.env.API_KEY,",
        "token = get_token()",
        "connect(password=password)",
        "def login(password: str, token: Optional[str]) -> None:",
        'input("Password: ")',
        "api_key=<your-key>",
        "API_KEY=your_api_key_here",
        "Authorization: Bearer $TOKEN",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "max_tokens=400",
        "token: 128000",
        "token = tokens[0]",
        "token = issue_token(user, scope)",
        "PWD=/home/app/project",
        "private_key: ~/.ssh/id_ed25519",
        "password_file=/run/secrets/db",
        "cache_key=" + BODY,
        "docker login --password-stdin",
        "docker run -u 1000:1000 app",
        "mysql -u root -p shop",
        "http://localhost:3000/@me?mail=a@example.com",
        "ssh://git@example.com:team/repo@main",
        "sk-learn-compatible-estimators and task-0123456789abcdefgh",
        "the password is stored in 1Password",
        "The password is required.",
        "the password is base64-encoded",
        "the password is case-sensitive",
        "the key is 2048 bits",
        "token budget",
        "Copy the private key to server01",
        "Send the token to api.example.com/v2",
        "mysql -u root -P3306 -h db",
        "docker run --name mysql -p3306:3306 mysql:8",
        "fastcgi_pass 127.0.0.1:9000; proxy_pass backend1;",
        "password = models.CharField(max_length=128)",
        'const token = req.headers.authorization?.split(" ")[1]',
        "password: Option<String>,",
        "The price per token is $0.002.",
        "All tests pass: 120/120",
        "S3 key: uploads/2024/invoices/march.pdf",
        "the secret is patience",
        "The secret: patience.",
        "Bearer authentication and basic configuration",
        "密码是必填项",
        "密码为8-16位",
        "密码是 bcrypt 加密的",
        "密钥是 RSA-2048",
        "密钥在 ~/.ssh 里",
        "令牌是 JWT",
        f"It starts with {BEGIN} and ends with {END}.",
    ],
)
def test_other_text_is_untouched(text):
    assert redact(text) == text


def test_every_secret_of_a_long_text_is_masked():
    line = "token=§ and 密码是§。\n"
    assert redact(line.replace("§", "Fake-Pw-123") * 2000) == line.replace("§", MASK) * 2000


FRAGMENTS = [
    *(
        "password",
        "token",
        "API_KEY",
        "密码",
        "是",
        " is ",
        "=",
        ": ",
        " ",
        "\n",
        '"',
        "'",
        "@",
        "/",
        ".",
        "&",
    ),
    *("://", ":", "Bearer ", "--", "curl -u ", "Fake-Pw-123", "word", MASK, BEGIN, END, BODY, *KEYS[-3:]),
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=14).map("".join))
def test_masking_twice_changes_nothing_more(text):
    masked = redact(text)
    assert redact(masked) == masked
