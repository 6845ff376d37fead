"""The ways in which a message is made and kept."""

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

WAYS = {
    "whole": lambda model, prompt: model.invoke(prompt),
    "chunks": lambda model, prompt: model.invoke(prompt, stream=True),
    "events": lambda model, prompt: model.stream_events(prompt, version="v3").output,
}


def checkpointed(messages):
    serializer = JsonPlusSerializer()
    return serializer.loads_typed(serializer.dumps_typed(messages))
