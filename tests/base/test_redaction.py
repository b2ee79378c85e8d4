"""Credentials are redacted in the spool and in drafts, and ordinary error text is unchanged."""

import json
import os
import sys
import time
from pathlib import Path

import pytest

from forewarn.base.redaction.credentials import REDACTED, collect_known_values, redact_credentials
from forewarn.base.trace import Trace
from forewarn.base.types import Frame
from forewarn.project.settings import Settings
from forewarn.records.drafts import create_message_draft
from forewarn.runner import spool
from forewarn.service.workspace import Workspace
from tests.cli.support import make_project, run_forewarn, write_files

KEY_HEADER = "-----BEGIN OPENSSH PRIVATE KEY-----"
# Each credential is between « and ».
WITH_CREDENTIALS = [
    "AWS_SECRET_ACCESS_KEY=«fake/FAKE+fake»",
    "boom\nexport DB_PASSWORD=«fake pass phrase»\nHOME=/home/ada",
    "PGPASSWORD=«fake»",
    "failed with WANDB_API_KEY=«fakefake» HF_TOKEN=«fakefake» STRIPE_KEY=«fake» RANK=0",
    "  MY_SERVICE_TOKEN: «fakefake»",
    "DB_PASS = «fakefake»",
    "environ({'HOME': '/root', 'GITHUB_TOKEN': '«fakefake»', 'LANG': 'C'})",
    '{"clientSecret": "«fake \\" fake»", "token": "«fakefake»"}',
    '{\\"password\\": \\"«fakefake»\\", \\"user\\": \\"ada\\"}',
    "connect(user='ada', password=b'«fake»')",
    'os.environ["OPENAI_API_KEY"] = "«fake»"',
    'let password: &str = "«fakefake»";',
    'api_key: str = "«fakefake»"',
    'Config { password: Some("«fakefake»") }',
    "[('user', 'ada'), ('password', '«fakefake»')]",
    "login failed (password=«fake,fa'ke»).",
    "login failed with password: «fakefake» for ada",
    "the password is «fakefake»",
    "wrong password '«fake»' for ada",
    "wrong password «fake2» for ada",
    "Incorrect API key provided: «fake-fake-fake».",
    "password='«fake cut off»",
    "Server=db;Uid=ada;Pwd=«fakefake»;Database=shop",
    "AccountName=shop;AccountKey=«fake+fake==»;EndpointSuffix=example.invalid",
    "spring.datasource.password=«fake»",
    "X-Api-Key: «fakefake»",
    "<password>«fakefake»</password>",
    "invalid token: «fake0000»",
    "token=«fakefake»",
    "Command '['train', '--api-key', '«fake»', '--epochs', '3']' returned non-zero exit status 1.",
    "deploy --password «fake» --token=«fakefake» --user ada",
    "java -Ddb.password=«fake» -jar shop.jar",
    "mysql -u ada -p«fakefake» shop",
    "Command '['curl', '-u', 'ada:«fakefake»', 'http://localhost']'",
    "docker login -u ada -p «fakefake» localhost",
    "sshpass -p '«fakefake»' ssh db",
    "postgresql://ada:«fake»@db:5432/shop",
    "redis://:«fake@fa/ke»@db/0 is down, ask ada@example.invalid",
    "amqp://ada@example.invalid:«fakefake»@queue",
    "https://«fake0000fake0000fake»@example.invalid/shop.git",
    "ada:«fakefake»@tcp(db:3306)/shop",
    "GET /v1?model=a&api_key=«fake»&page=2",
    "url: /blob?X-Amz-Signature=«00fake00fake00fake00»&key=«00fake00fake00fake00» (timeout)",
    "Authorization: Bearer «fakefake»",
    "headers={'Authorization': '«Basic ZmFrZTpmYWtl»'}",
    "Authorization: «fake0000fake»",
    "rejected bearer «FAKE-TOKEN».",
    "Cookie: «session=fake; theme=dark»",
    "unknown id «AKIA" + "FAKE" * 4 + "»",
    "bad credentials «ghp_" + "fake" * 9 + "»",
    "'«hf_" + "fake" * 9 + "»' is not valid",
    "got «sk-proj-" + "fake" * 6 + "», expected none",
    "expired «eyJfakefakefake.eyJfake.fake»",
    "POST https://hooks.slack.com/services/«TFAKE/BFAKE/fake» failed",
    f"cannot load «{KEY_HEADER}\nFAKE\n-----END OPENSSH PRIVATE KEY-----» from memory",
    f"cannot load «{KEY_HEADER}\\nFAKEFAKEFAKEFAKEFAKE\\nFAKE»",
]
ORDINARY = [
    "pipeline(tokenizer=AutoTokenizer, max_tokens=5, max_new_tokens=128)",
    "KeyError: 'token'",
    "KeyError: 'password'",
    "KeyError: 'OPENAI_API_KEY'",
    "missing keys: 'password', 'username', 'api_key', 'endpoint'",
    "pad_token=None, eos_token='</s>', bos_token=<|begin_of_text|>, unk_token='[UNK]'",
    "set `tokenizer.pad_token = tokenizer.eos_token` or add_special_tokens({'pad_token': '[PAD]'})",
    "PAD_TOKEN=endoftext\nMAX_TOKENS=4096\nTOKENIZERS_PARALLELISM=false\nPWD=/home/ada",
    "token_type_ids=tensor([0, 1]), num_tokens=1024, pad_token_id=50256",
    "use_auth_token=True, token=None, password=None, api_key=''",
    "SyntaxError: Unexpected token: identifier",
    "Unexpected token '<' at position 0",
    "Unexpected token 'function'",
    "unexpected token=COMMA",
    "Token indices sequence length is longer than the maximum (600 > 512)",
    "Missing key(s) in state_dict: 'model.layers.0.self_attn.k_proj.weight'",
    "sorted(rows, key=itemgetter(0)), key='layer1.0.conv1.weight', primary_key=order_id",
    'password authentication failed for user "ada"',
    "Access denied for user 'ada'@'localhost' (using password: YES)",
    "Invalid password: must be at least 8 characters",
    "the password is incorrect",
    "Bearer token is missing",
    "Authorization: Bearer <token> or Bearer ${TOKEN}",
    "password=***, api_key={key}, secret=%s",
    "usage: deploy [--password PASSWORD] --api-key API_KEY",
    "argument --token: expected one argument",
    "the following arguments are required: --password, --user",
    "http://localhost:8080/users/ada@example.invalid",
    "ssh://git@example.invalid/shop.git",
    "cannot read /etc/passwd: Permission denied",
    "forward_pass=3, bypass=True, passed=12",
    f"expected a {KEY_HEADER} header in the file",
    "commit 0123456789abcdef0123456789abcdef01234567 not found",
]


@pytest.mark.parametrize("marked", WITH_CREDENTIALS)
def test_credential_is_redacted(marked):
    pieces = marked.replace("»", "«").split("«")
    redacted = redact_credentials("".join(pieces))
    assert redacted == REDACTED.join(pieces[::2])
    assert redact_credentials(redacted) == redacted
    draft = json.dumps(create_message_draft("OSError", "".join(pieces)))
    assert "fake" not in draft.lower()
    assert "REDACTED" not in draft


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_error_text_is_unchanged(text):
    assert redact_credentials(text) == text


def test_known_value_is_redacted_without_its_name():
    environment = {"SHOP_TOKEN": "fakefake", "USER": "adalovelace", "DB_PASSWORD": "a"}
    known_values = collect_known_values(environment, ["job", "--password", "fake phrase"])
    redacted = redact_credentials("a fakefake, fake phrase for adalovelace", known_values)
    assert redacted == f"a {REDACTED}, {REDACTED} for adalovelace"


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "A",
        " ",
        "\\",
        "key=",
        'key="',
        "key ",
        "://a:",
        "://",
        ":a",
        "curl ",
        "curl -u a",
        "eyJ-",
        "eyJaaaaaaaaa.",
        "bearer ",
        "cookie: a",
        "password=<",
        "<key>",
        KEY_HEADER,
        "sk-",
        "1",
    ],
)
def test_time_is_linear_in_input_length(unit):
    def measure_cpu_seconds(length):
        text, start = unit * (length // len(unit)), time.process_time()
        redact_credentials(text)
        return time.process_time() - start

    # Ten times the length would take a hundred times as long if the time were quadratic.
    assert measure_cpu_seconds(100_000) < 30 * measure_cpu_seconds(10_000) + 0.1


def test_spool_redacts_every_trace_field(tmp_path):
    source = 'connect(password="fakefake")'
    frame = Frame("https://ada:fakefake@localhost/a.js", 1, "f(token=fakefake)", source, "fakefake")
    cause = Trace(1, None, "OSError", "secret=fakefake", (frame,))
    trace = Trace(2, None, None, "api_key=fakefake", (frame,), (cause,), "[token=fakefake]")
    spool.write_run(tmp_path, "id", str(tmp_path), [trace])
    contents = [path.read_text() for path in spool.get_spool_directory(tmp_path).iterdir()]
    assert [(text.count(REDACTED), "fake" in text) for text in contents] == [(11, False)] * 2


def test_run_stores_no_credential_and_matches_call_and_record(tmp_path):
    call = 'connect("db", password="fakesource")'
    source = f"""
        import atexit, os, sys
        atexit.register(print, "AWS_SECRET_ACCESS_KEY=fakeprinted", file=sys.stderr)
        def connect(host, password):
            return getattr(os, f"refused {{os.environ['SHOP_TOKEN']}} and {{sys.argv[2]}} today")
        print({call})
    """
    project = make_project(tmp_path, {"app.py": source})
    command = "run", "--", sys.executable, "app.py", "--password", "fakeargument"
    result = run_forewarn(project, *command, env=os.environ | {"SHOP_TOKEN": "fakevariable"})
    assert "fakevariable and fakeargument" in result.stderr
    draft = Path(run_forewarn(project, "records", "new").stdout.strip())
    for path in (draft, *spool.get_spool_directory(project).iterdir()):
        assert "fake" not in path.read_text()
    (trace,) = spool.read_last_failure(project).traces
    assert trace.message.endswith(f"\nAWS_SECRET_ACCESS_KEY={REDACTED}")
    outer = Trace(1, "python", trace.error_class, trace.message, trace.frames[:1])
    (failure,) = Workspace(project, Settings()).explain_traces([outer], str(project), wait=False)
    assert (failure.user_frame.source, failure.user_frame.underlined) == (f"print({call})", call)
    assert failure.matches[0].advice.id == draft.stem


def test_redacted_line_is_located_in_log_from_other_directory(tmp_path):
    write_files(tmp_path, {"app.py": '\nconnect(password="fakefake")\n'})
    frame = Frame("/ci/app.py", 1, "<module>", f'connect(password="{REDACTED}")')
    trace = Trace(1, "python", "OSError", "refused", (frame,))
    (failure,) = Workspace(tmp_path, Settings()).explain_traces([trace], None, wait=False)
    assert failure.user_frame.path == str(tmp_path / "app.py")
