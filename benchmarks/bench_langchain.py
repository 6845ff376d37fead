"""`ChatBlockwire` against LangChain's own chat models, in client CPU time over loopback.

Run as a program, this is the server: it gives each format's reply, ready made, and prints its port.
"""

import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import blockwire as bw
from benchmarks.harness import Row, cpu_seconds
from benchmarks.workloads import agent_history

WORDS = 300
PEERS = ("langchain_anthropic", "langchain_openai", "langchain_google_genai")
FORMATS = {b"/messages": "anthropic", b"/completions": "openai-chat", b"enerateContent": "gemini"}


def serve():
    from blockwire.testing import StubTransport

    usage = bw.Usage(10, WORDS)
    reply = bw.Reply(bw.assistant("word " * WORDS), usage=usage, id="r", model="m", created=1)
    with StubTransport(reply).stream("Hi") as stream:
        events = list(stream)
    whole = {format: bw.encode_reply(reply, format).body for format in FORMATS.values()}
    streamed = {format: b"".join(bw.encode_stream(events, format)) for format in FORMATS.values()}

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self):
            request, path = self.rfile.read(int(self.headers["content-length"])), self.path.encode()
            format = next(name for ending, name in FORMATS.items() if ending in path)
            streams = b"streamG" in path or b'"stream":true' in request.replace(b": ", b":")
            body = (streamed if streams else whole)[format]
            self.send_response_only(200)
            self.send_header("content-type", "text/event-stream" if streams else "application/json")
            self.send_header("content-length", len(body))
            self.end_headers()
            self.wfile.write(body)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()


def _pairs(url):
    from langchain_anthropic import ChatAnthropic
    from langchain_google_genai import ChatGoogleGenerativeAI
    from langchain_openai import ChatOpenAI

    from blockwire.bridges.langchain import ChatBlockwire

    for peer, target, more in [
        (ChatAnthropic, bw.Target("anthropic/claude-sonnet-5-6"), {}),
        (ChatOpenAI, bw.Target("openai/gpt-5.2", "openai-chat"), {"use_responses_api": False}),
        (ChatGoogleGenerativeAI, bw.Target("google/gemini-3.8-flash"), {}),
    ]:
        shared = {"base_url": url, "api_key": "key", "max_tokens": 1024}
        ours = ChatBlockwire(target, client_options={"auto_upload": False}, **shared)
        yield ours, peer(model=target.name.partition("/")[2], **shared, **more)


def _workloads():
    from langchain_core.messages import convert_to_messages

    def agent(**size):
        body = agent_history(**size)
        messages = convert_to_messages([*body["messages"], ("user", "Go on.")])
        return lambda model: model.bind_tools(body["tools"]).invoke(messages).text

    yield "One short message", lambda model: model.invoke("Hi").text
    yield "200 messages and 10 tools", agent()
    yield "40 messages with five 1.5 MB images", agent(messages=40, images=5)
    yield f"A stream of {WORDS} words", lambda model: "".join(c.text for c in model.stream("Hi"))


def rows():
    if not all(map(find_spec, PEERS)):
        yield Row("ChatBlockwire", f"not run: needs {', '.join(PEERS)}")
        return
    os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false", NO_GCE_CHECK="true")
    with subprocess.Popen([sys.executable, "-m", __name__], stdout=subprocess.PIPE) as server:
        try:
            pairs = list(_pairs(f"http://127.0.0.1:{int(server.stdout.readline())}"))
            for workload, run in _workloads():
                for ours, peer in pairs:
                    yield _race(workload, run, ours, peer)
        finally:
            server.kill()


def _race(workload, run, ours, peer):
    assert run(ours) == run(peer) == "word " * WORDS
    mine, theirs = cpu_seconds(lambda: run(ours), lambda: run(peer), rounds=7)
    return Row.against(workload, mine, type(peer).__name__, theirs, ratio=1)


if __name__ == "__main__":
    serve()
