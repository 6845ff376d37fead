"""Ask a question from one WAV file, and write the spoken answer to another.

python examples/voice.py question.wav answer.wav --model openai/gpt-realtime-2.1
"""

import argparse
import asyncio
import sys
import wave
from datetime import datetime

import blockwire as bw


def clock() -> str:
    """Tell the local date and time."""
    return datetime.now().astimezone().isoformat(timespec="minutes")


async def converse(client, question):
    """Return the conversation, the samples of the answer and their rate."""
    samples = bytearray()
    tools = [bw.Tool.from_function(clock)]
    async with client.realtime(system="Be brief.", tools=tools, detect_turns=False) as session:
        await session.send(question)
        await session.commit()
        async for event in session:
            if isinstance(event, bw.MediaDelta):
                samples += event.data
            elif isinstance(event, bw.ReplyEnd):
                if not event.reply.tool_calls:
                    break
                await session.send(bw.tool_result(call, clock()) for call in event.reply.tool_calls)
    return session.messages, samples, session.output_rate


async def main(arguments):
    question = bw.attach(arguments.question)
    if not isinstance(question, bw.Audio):
        sys.exit(f"{arguments.question} is not a recording.")
    async with bw.AsyncClient(arguments.model, base_url=arguments.base_url) as client:
        messages, samples, rate = await converse(client, question)
    with wave.open(arguments.answer, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples)
    for message in messages:
        if message.role != "system" and message.text:
            print(f"{message.role}: {message.text!r}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("question")
    parser.add_argument("answer")
    parser.add_argument("--model", default="openai/gpt-realtime-2.1")
    parser.add_argument("--base-url")
    try:
        asyncio.run(main(parser.parse_args()))
    except bw.Error as error:
        sys.exit(str(error))
