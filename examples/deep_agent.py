"""A Deep Agent that reads images, PDFs, audio and video: `python deep_agent.py MODEL QUESTION`."""

import sys

from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from deepagents.middleware.summarization import create_summarization_middleware

import blockwire as bw
from blockwire.bridges.langchain import ChatBlockwire, MediaMiddleware

name, question = sys.argv[1:]  # such as google/gemini-3.8-flash "What is in /screenshot.png?"
model = ChatBlockwire(name, store=bw.MediaStore(".blockwire/media"))
files = FilesystemBackend(root_dir=".", virtual_mode=True)
count = model.get_num_tokens_from_messages  # by pixels, pages and seconds

agent = create_deep_agent(
    model,
    backend=files,
    middleware=[
        MediaMiddleware(model),
        create_summarization_middleware(model, files, token_counter=count),
    ],
)
print(agent.invoke({"messages": [("user", question)]})["messages"][-1].text)
