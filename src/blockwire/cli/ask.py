"""`blockwire ask`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from blockwire.cli import arguments
from blockwire.cli.outcomes import DONE, REFUSED
from blockwire.cli.terminal import note, note_changes, print_json, warn, write
from blockwire.display.players import as_file
from blockwire.display.text import inert
from blockwire.history.saved import dumps
from blockwire.media.attach import attach
from blockwire.media.text import decode_text
from blockwire.model import jsontext, mime
from blockwire.model.blocks import Image, Media, Refusal
from blockwire.model.errors import UsageError
from blockwire.model.events import Event, TextDelta, join_deltas
from blockwire.model.messages import Message, assistant, system, user
from blockwire.model.replies import Reply
from blockwire.model.saving import replacing
from blockwire.model.sniff import sniff
from blockwire.model.sources import Url
from blockwire.registry.catalog import capabilities
from blockwire.registry.facts import Capability
from blockwire.transport.client import Client

EXAMPLES = """\
The key is read from the provider's usual variable, such as ANTHROPIC_API_KEY.

examples:
  blockwire ask anthropic/claude-sonnet-5-6 "What is wrong here?" screenshot.png
  git diff | blockwire ask openai/gpt-5.5 "Review this." -
  blockwire ask google/gemini-2.5-flash-image "Draw a heron." --save pictures"""

_MEDIA_MAKERS = {Capability.image_generation, Capability.video_generation}


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="provider/model")
    add("prompt", metavar="PROMPT", help="the question, or - for stdin")
    add("files", nargs="*", default=[], metavar="FILE", help="a file, a URL, or - for stdin")
    add("--system", metavar="TEXT", help="instructions for the model")
    add("--max-tokens", type=int, metavar="N", help="the longest answer")
    add("--reasoning", metavar="EFFORT", help="none, low, medium, high and so on")
    add("--save", default=".", metavar="FOLDER", help="where generated media go (default: here)")
    add("--base-url", metavar="URL", help="a gateway, or a server of your own")
    arguments.add_fitting(parser)


def run(options: Namespace) -> int:
    target, messages = arguments.target_of(options.model, options), _messages(options)
    folder = Path(options.save)
    folder.mkdir(parents=True, exist_ok=True)  # now, while a failure has cost nothing
    with Client(target, base_url=options.base_url, policy=options.policy) as client:
        makes = capabilities(target).supported if "/" in target.name else frozenset()
        if Capability.text_generation not in makes and makes & _MEDIA_MAKERS:
            reply = _generate(client, messages, is_video=Capability.video_generation in makes)
        else:
            limits = {"max_tokens": options.max_tokens, "reasoning": options.reasoning}
            with client.stream(messages, resume=None, **limits) as stream:
                _print_text(stream, is_wanted=not options.json)
                reply = stream.reply
    media = [block for block in reply.message.content if isinstance(block, Media)]
    saved = [str(_save(block, folder)) for block in media if block.data]
    if options.json:
        print_json({"text": reply.text, "files": saved, "reply": jsontext.parse(dumps(reply))})
    else:
        _report(reply, saved, [b.source.url for b in media if isinstance(b.source, Url)])
    has_refusal = Refusal in map(type, reply.message.content)
    return REFUSED if has_refusal or reply.stop in ("refusal", "filtered") else DONE


def _messages(options: Namespace) -> list[Message]:
    if [options.prompt, *options.files].count("-") > 1:
        raise UsageError("Only one of PROMPT and the files can be stdin.")
    prompt = decode_text(sys.stdin.buffer.read()) if options.prompt == "-" else options.prompt
    if prompt is None:
        raise UsageError("The prompt on stdin is not text. To attach it, give - as a FILE.")
    if not prompt.strip() and not options.files:
        raise UsageError("The prompt is empty.")
    files = [
        attach(sys.stdin.buffer.read(), name="stdin") if name == "-" else attach(name)
        for name in options.files
    ]
    question = user(files, [prompt] if prompt.strip() else [])
    return [system(options.system), question] if options.system else [question]


def _generate(client: Client, messages: list[Message], *, is_video: bool) -> Reply:
    """Ask a model that makes only images or video, which has an endpoint of its own."""
    prompt = "\n\n".join(message.text for message in messages)
    given = [block for block in messages[-1].content if isinstance(block, Media)]
    images = [block for block in given if isinstance(block, Image)]
    if len(images) < len(given) or (is_video and images[1:]):
        raise UsageError(f"Give this model only {'one image' if is_video else 'images'}.")
    if not is_video:
        return client.generate_images(prompt, images=images or None).reply
    job = client.generate_videos(prompt, image=images[0] if images else None)
    note(f"Waiting for the job {job.id}", "dim")
    videos = [job.download(index=index) for index in range(len(job.wait()))]
    return replace(job.reply, message=assistant(videos))


def _print_text(events: Iterable[Event], *, is_wanted: bool) -> None:
    held, last = "", "\n"
    try:
        for event in events:
            if is_wanted and isinstance(event, TextDelta) and event.text:
                text = join_deltas([held, event.text])
                # Half of an emoji, or of a CRLF, waits for the other half.
                held = text[-1] if "\ud800" <= text[-1] <= "\udbff" or text[-1] == "\r" else ""
                write(inert(text.removesuffix(held), multiline=True))
                sys.stdout.flush()
                last = text[-1]
    finally:
        write(inert(held) + ("" if last == "\n" else "\n"))
        sys.stdout.flush()


def _save(block: Media, folder: Path) -> Path:
    """Save under a new name of our own, since a model's could point anywhere."""
    data = as_file(block)
    extension = mime.extension(sniff(data) or mime.stated(block.media_type) or "") or "bin"
    paths = (folder / f"{block.kind}-{number}.{extension}" for number in count(1))
    path = next(path for path in paths if not (path.exists() or path.is_symlink()))
    with replacing(path) as file:
        file.write(data)
    return path


def _report(reply: Reply, saved: list[str], links: list[str]) -> None:
    note_changes(reply.changes)
    for name in saved:
        note(f"Saved {name}", "green")
    for link in links:
        note(f"Not fetched: {link}")
    if reply.stop not in ("end", "stop_sequence"):
        warn(f"The answer stopped early: {reply.stop}.", "warning")
    usage = reply.usage
    if usage.total_tokens and sys.stderr.isatty():
        note(f"{usage.input_tokens or 0:,} tokens in, {usage.output_tokens or 0:,} out", "dim")
