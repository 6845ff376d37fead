"""The example gateway on a loopback port, and each official client talking to it as users do."""

import json
import runpy
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import anthropic
import openai
import uvicorn
from google import genai
from google.genai import types
from openai.lib.streaming.chat import ChatCompletionStreamState

gateway = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "gateway.py"))["gateway"]


@contextmanager
def serving(target, **options):
    config = uvicorn.Config(gateway(target, **options), log_config=None, ws="none")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


class Caller:
    """Keeps a history in its SDK's own types.

    `step` asks the model, and returns its text and its calls as (id, arguments). `pieces` counts
    the text deltas that were streamed.
    """

    def __init__(self, url, *, streamed, tool=None):
        self.streamed, self.history, self.pieces = streamed, [], 0
        self.client = self.connect(url)
        self.tools = [self.declare(tool)] if tool else []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.client.close()

    def say(self, text):
        self.history.append({"role": "user", "content": text})

    def ask(self, text):
        self.say(text)
        return self.step()[0]


class Chat(Caller):
    def connect(self, url):
        return openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0)

    def declare(self, tool):
        return {"type": "function", "function": {"name": tool.name, "parameters": tool.parameters}}

    def step(self):
        fields = {"model": "any", "messages": self.history, "tools": self.tools or openai.omit}
        fields |= {"max_completion_tokens": 32, "temperature": 0}
        if self.streamed:
            state = ChatCompletionStreamState()
            for chunk in self.client.chat.completions.create(**fields, stream=True):
                self.pieces += sum(e.type == "content.delta" for e in state.handle_chunk(chunk))
            message = state.current_completion_snapshot.choices[0].message
        else:
            message = self.client.chat.completions.create(**fields).choices[0].message
        # As most programs do, it keeps only the documented fields.
        calls = [(c.id, c.function.name, c.function.arguments) for c in message.tool_calls or ()]
        kept = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id, name, arguments in calls
        ]
        turn = {"role": "assistant", "content": message.content}
        self.history.append(turn | ({"tool_calls": kept} if kept else {}))
        return message.content, [(id, json.loads(arguments)) for id, _, arguments in calls]

    def answer(self, results):
        self.history += [{"role": "tool", "tool_call_id": i, "content": t} for i, t in results]


class Responses(Chat):
    def declare(self, tool):
        return {"type": "function", "name": tool.name, "parameters": tool.parameters}

    def step(self):
        fields = {"model": "any", "input": self.history, "tools": self.tools}
        fields |= {"max_output_tokens": 32, "temperature": 0}
        if self.streamed:
            with self.client.responses.stream(**fields) as stream:
                events = list(stream)
            self.pieces += sum(event.type == "response.output_text.delta" for event in events)
            response = events[-1].response
        else:
            response = self.client.responses.create(**fields)
        self.history += response.output
        calls = [item for item in response.output if item.type == "function_call"]
        return response.output_text, [(c.call_id, json.loads(c.arguments)) for c in calls]

    def answer(self, results):
        kind = "function_call_output"
        self.history += [{"type": kind, "call_id": id, "output": text} for id, text in results]


class Anthropic(Caller):
    def connect(self, url):
        return anthropic.Anthropic(base_url=url, api_key="unused", max_retries=0)

    def declare(self, tool):
        return {"name": tool.name, "input_schema": tool.parameters}

    def step(self):
        fields = {"model": "any", "messages": self.history, "tools": self.tools, "max_tokens": 32}
        fields |= {"extra_body": {"temperature": 0}}
        if self.streamed:
            with self.client.messages.stream(**fields) as stream:
                self.pieces += len(list(stream.text_stream))
                content = stream.get_final_message().content
        else:
            content = self.client.messages.create(**fields).content
        self.history.append({"role": "assistant", "content": content})
        text = "".join(block.text for block in content if block.type == "text")
        return text, [(block.id, block.input) for block in content if block.type == "tool_use"]

    def answer(self, results):
        self.say([{"type": "tool_result", "tool_use_id": i, "content": t} for i, t in results])


class Gemini(Caller):
    """The SDK's chat keeps the history, so `history` holds only what is to be sent next."""

    def connect(self, url):
        self.chat = None
        return genai.Client(api_key="unused", vertexai=False, http_options={"base_url": url})

    def declare(self, tool):
        self.name = tool.name
        function = {"name": tool.name, "parameters_json_schema": tool.parameters}
        return {"function_declarations": [function]}

    def say(self, text):
        self.history = [types.Part(text=text)]

    def step(self):
        config = {"tools": self.tools or None, "max_output_tokens": 32, "temperature": 0}
        self.chat = self.chat or self.client.chats.create(model="any", config=config)
        if self.streamed:
            chunks = list(self.chat.send_message_stream(self.history))
        else:
            chunks = [self.chat.send_message(self.history)]
        parts = [part for chunk in chunks for part in chunk.parts or ()]
        texts = [part.text for part in parts if part.text and not part.thought]
        self.pieces += len(texts)
        calls = [part.function_call for part in parts if part.function_call]
        return "".join(texts), [(call.id, call.args) for call in calls]

    def answer(self, results):
        answers = [{"id": id, "name": self.name, "response": {"output": t}} for id, t in results]
        self.history = [types.Part(function_response=each) for each in answers]


CALLERS = [Chat, Responses, Anthropic, Gemini]
