"""For the same call, our URL, auth and required headers are those of the official SDK."""

import base64
import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import anthropic
import botocore.session
import openai
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials as AwsCredentials
from botocore.exceptions import ClientError
from google import genai
from google.oauth2.credentials import Credentials as GoogleCredentials

import blockwire as bw
from tests.transport.file_services import FileService, form_of
from tests.transport.server import refusal

SCREENSHOT = Path(__file__).parents[2] / "examples" / "screenshot.png"
KEY, CLAUDE, GEMINI, GPT = "key-123456", "claude-sonnet-5-5", "gemini-3.8-flash", "gpt-5.5"
TURNS = [{"role": "user", "content": "Hi"}]
AWS = AwsCredentials("AKIDEXAMPLE", "secret", "session-token")
REQUIRED = re.compile(
    r"authorization|.*api-key|content-type|anthropic-.*|openai-.*|x-amz-security-token"
    r"|x-goog-(user-project|upload-(?!file-name).*)"
)
REFUSALS = (
    bw.InvalidRequest,
    openai.APIError,
    anthropic.APIError,
    genai.errors.APIError,
    ClientError,
)


@pytest.fixture
def server(serve):
    return serve(refusal(400))


def essentials(seen):
    headers = {name: value for name, value in seen.headers.items() if REQUIRED.fullmatch(name)}
    for name, varying in (("authorization", ", SignedHeaders"), ("content-type", "; boundary")):
        if name in headers:
            headers[name] = headers[name].partition(varying)[0]
    return seen.method, unquote(seen.path), headers


def agree(server, ours, theirs):
    """Make both calls, compare them, and return them."""
    for call in (ours, theirs):
        with suppress(*REFUSALS):
            call()
    our_call, their_call = server.seen
    assert essentials(our_call) == essentials(their_call)
    return our_call, their_call


def ours(target, stream=False, fields=None, **options):
    def call():
        with bw.Client(target, **options) as client:
            if stream is None:
                return client.count_tokens("Hi")
            if stream:
                return client.stream("Hi", **fields or {}).collect()
            return client.send("Hi", **fields or {})

    return call


def claude(client, model, stream, **more):
    if stream is None:
        return lambda: client.messages.count_tokens(model=model, messages=TURNS)
    fields = {"model": model, "messages": TURNS, "max_tokens": 9, "stream": stream}
    return lambda: client.messages.create(**fields, **more)


def gemini(client, model, stream):
    if stream is None:
        return lambda: client.models.count_tokens(model=model, contents="Hi")
    if stream:
        return lambda: list(client.models.generate_content_stream(model=model, contents="Hi"))
    return lambda: client.models.generate_content(model=model, contents="Hi")


def gpt(client, format):
    if format == "openai-chat":
        return lambda: client.chat.completions.create(model=GPT, messages=TURNS)
    return lambda: client.responses.create(model=GPT, input="Hi")


each_call = pytest.mark.parametrize("stream", [False, True, None], ids=["send", "stream", "count"])
each_openai_format = pytest.mark.parametrize("format", ["openai-responses", "openai-chat"])


@each_openai_format
@pytest.mark.parametrize("prefix", ["/v1", "/v1/", "/gateway/openai"])
def test_openai(server, monkeypatch, format, prefix):
    settings = {"API_KEY": KEY, "BASE_URL": server.url + prefix, "ORG_ID": "o", "PROJECT_ID": "p"}
    for name, value in settings.items():
        monkeypatch.setenv(f"OPENAI_{name}", value)
    seen, _ = agree(server, ours(bw.Target(f"openai/{GPT}", format)), gpt(openai.OpenAI(), format))
    assert seen.headers["authorization"] == f"Bearer {KEY}"


def test_openai_counting(server):
    options = {"base_url": server.url + "/v1", "api_key": KEY}
    counter = openai.OpenAI(**options).responses.input_tokens
    seen, theirs = agree(
        server, ours(f"openai/{GPT}", None, **options), lambda: counter.count(model=GPT, input="Hi")
    )
    assert seen.json.keys() == theirs.json.keys()


@each_openai_format
@pytest.mark.parametrize("secret", ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"])
def test_azure(server, monkeypatch, format, secret):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url)
    monkeypatch.setenv("OPENAI_API_VERSION", "2025-04-01-preview")
    monkeypatch.setenv(secret, KEY)
    agree(server, ours(bw.Target(f"azure/{GPT}", format)), gpt(openai.AzureOpenAI(), format))


@each_call
@pytest.mark.parametrize("prefix", ["", "/gateway/anthropic"])
def test_anthropic(server, stream, prefix):
    options = {"base_url": server.url + prefix, "api_key": KEY}
    theirs = claude(anthropic.Anthropic(**options), CLAUDE, stream)
    seen, theirs = agree(server, ours(f"anthropic/{CLAUDE}", stream, **options), theirs)
    assert seen.json.keys() - {"stream"} == theirs.json.keys() - {"stream"}


def test_sampling_gets_anthropics_older_version():
    encoded = bw.encode_request(bw.Request("Hi", temperature=0.5), "anthropic/claude-haiku-4-5")
    assert encoded.headers["anthropic-version"] == "2023-06-01"


@each_call
@pytest.mark.parametrize("prefix", ["", "/gateway"])
def test_gemini(server, stream, prefix):
    url = server.url + prefix
    client = genai.Client(api_key=KEY, http_options={"base_url": url})
    call = ours(f"google/{GEMINI}", stream, base_url=url, api_key=KEY)
    agree(server, call, gemini(client, GEMINI, stream))


@each_call
@pytest.mark.parametrize("model", [GEMINI, "meta/llama", "projects/q/locations/eu/endpoints/7"])
@pytest.mark.filterwarnings("ignore")
def test_gemini_on_vertex(server, stream, model):
    account = {"credentials": GoogleCredentials("token", quota_project_id="q"), "project": "p"}
    where = {"location": "us-east5", "http_options": {"base_url": server.url}}
    client = genai.Client(vertexai=True, **account, **where)
    target = bw.Target(f"vertex/{model}", "gemini")
    call = ours(target, stream, base_url=server.url, region="us-east5", **account)
    agree(server, call, gemini(client, model, stream))


@each_call
def test_claude_on_vertex(server, stream):
    options = {"base_url": server.url + "/v1", "credentials": GoogleCredentials("token")}
    client = anthropic.AnthropicVertex(region="eu", project_id="p", **options)
    call = ours(f"vertex/{CLAUDE}@20260101", stream, region="eu", project="p", **options)
    seen, theirs = agree(server, call, claude(client, f"{CLAUDE}@20260101", stream))
    for key in ("anthropic_version", "model"):
        assert seen.json.get(key) == theirs.json.get(key)
    assert seen.json.get("stream", False) == bool(stream)


def assert_signed(seen, origin):
    """Sign what the server received all over again, as AWS would."""
    assert seen.headers["x-amz-content-sha256"] == hashlib.sha256(seen.body).hexdigest()
    names, signature = re.findall(
        r"(?:SignedHeaders|Signature)=([^,]+)", seen.headers["authorization"]
    )
    headers = {name: seen.headers[name] for name in names.split(";")}
    request, signer = (
        AWSRequest("POST", origin + seen.path, headers),
        SigV4Auth(AWS, "bedrock", "eu-west-1"),
    )
    request.context["timestamp"] = seen.headers["x-amz-date"]
    text = signer.string_to_sign(request, signer.canonical_request(request))
    assert signer.signature(text, request) == signature


@pytest.fixture
def aws_environment(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", AWS.access_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", AWS.secret_key)
    monkeypatch.setenv("AWS_SESSION_TOKEN", AWS.token)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")


@pytest.mark.usefixtures("aws_environment")
@each_call
@pytest.mark.parametrize(
    "model",
    ["amazon.nova-pro-v1:0", "arn:aws:bedrock:eu-west-1:1:application-inference-profile/abc"],
)
def test_converse(server, stream, model):
    client = botocore.session.Session().create_client("bedrock-runtime", endpoint_url=server.url)
    turns = {"messages": [{"role": "user", "content": [{"text": "Hi"}]}]}
    method = {False: client.converse, True: client.converse_stream, None: client.count_tokens}[
        stream
    ]
    fields = {"input": {"converse": turns}} if stream is None else turns
    call = ours(f"bedrock/{model}", stream, base_url=server.url)
    seen, theirs = agree(server, call, lambda: method(modelId=model, **fields))
    assert (seen.path, seen.json) == (theirs.path, theirs.json)
    assert_signed(seen, server.url)


@pytest.mark.usefixtures("aws_environment")
@each_call
@pytest.mark.parametrize("key", [None, KEY])
def test_claude_on_bedrock(server, monkeypatch, stream, key):
    if key:
        monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", key)
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", server.url)
    model, betas = f"eu.anthropic.{CLAUDE}-v1:0", {"anthropic-beta": "a, b"}
    fields = {"headers": {"bedrock": betas}}
    call = ours(bw.Target(f"bedrock/{model}", "anthropic"), stream, fields)
    theirs = claude(anthropic.AnthropicBedrock(), model, stream, extra_headers=betas)
    bodies = [seen.json for seen in agree(server, call, theirs)]
    if stream is None:
        bodies = [json.loads(base64.b64decode(b["input"]["invokeModel"]["body"])) for b in bodies]
    assert bodies[0].keys() == bodies[1].keys()
    for name in ("anthropic_version", "anthropic_beta"):
        assert bodies[0].get(name) == bodies[1].get(name)
    if not key:
        assert_signed(server.seen[0], server.url)


@pytest.mark.usefixtures("aws_environment")
def test_default_hosts(capture):
    google = {"credentials": GoogleCredentials("token"), "project": "p"}
    pairs = [
        (capture(f"openai/{GPT}"), openai.OpenAI(api_key=KEY).base_url),
        (capture(f"anthropic/{CLAUDE}"), anthropic.Anthropic(api_key=KEY).base_url),
        (capture(f"google/{GEMINI}"), genai.Client(api_key=KEY)._api_client._http_options.base_url),
        (
            capture(bw.Target(f"bedrock/{CLAUDE}", "anthropic")),
            anthropic.AnthropicBedrock().base_url,
        ),
    ]
    for region in ("global", "us", "eu", "us-east5"):
        theirs = anthropic.AnthropicVertex(region=region, access_token="token").base_url
        pairs.append((capture(f"vertex/{CLAUDE}", region=region, **google), theirs))
    for request, base in pairs:
        assert str(request.url).startswith(str(base))


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_uploads_as_forms(server, provider):
    options = {"base_url": server.url + "/v1" * (provider == "openai"), "api_key": KEY}
    expiry = {"anchor": "created_at", "seconds": 3600}
    files, fields = {
        "openai": (
            openai.OpenAI(**options).files.create,
            {"purpose": "vision", "expires_after": expiry},
        ),
        "anthropic": (anthropic.Anthropic(**options).files.upload, {"expires_in_seconds": 3600}),
    }[provider]
    with bw.Client(f"{provider}/{GPT if provider == 'openai' else CLAUDE}", **options) as client:
        seen, theirs = agree(
            server,
            lambda: client.upload(SCREENSHOT, expires_in=3600),
            lambda: files(file=SCREENSHOT, **fields),
        )
    assert form_of(seen) == form_of(theirs)


def test_resumable_upload(serve):
    our_server, their_server = serve(FileService("google")), serve(FileService("google"))
    with bw.Client("google", base_url=our_server.url, api_key=KEY) as client:
        client.upload(SCREENSHOT)
    client = genai.Client(api_key=KEY, http_options={"base_url": their_server.url})
    client.files.upload(file=SCREENSHOT)
    (start, chunk), (their_start, their_chunk) = our_server.seen, their_server.seen
    assert essentials(start) == essentials(their_start)
    assert (chunk.path, chunk.body) == (their_chunk.path, their_chunk.body)
    for name in ("x-goog-upload-command", "x-goog-upload-offset"):
        assert chunk.headers[name] == their_chunk.headers[name]
