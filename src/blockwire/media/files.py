"""Reading files for a model, inside one folder."""

import os
from collections.abc import Callable
from pathlib import Path

from blockwire.media.attach import attach, quoted, read_bytes
from blockwire.media.identity import identify
from blockwire.media.probe import FAULT_WORDS, examine, fault_of, probe
from blockwire.media.text import decode_text
from blockwire.model import mime
from blockwire.model.blocks import Block, Media, Text
from blockwire.model.errors import UsageError

MAX_BYTES = 100 << 20


def read_file(
    path: str | os.PathLike[str],
    root: str | os.PathLike[str] = ".",
    *,
    encoding: str = "utf-8",
    max_bytes: int = MAX_BYTES,
) -> str | list[Block]:
    """Return a text file's text, or a line about any other file and its block.

    `path` is taken from `root`, and must stay inside it once links are followed.
    """
    shown, folder = _spelled(path, "path"), _folder(root)
    return _read(_inside(folder, shown), shown, encoding, max_bytes)


def file_tool(
    root: str | os.PathLike[str], *, encoding: str = "utf-8", max_bytes: int = MAX_BYTES
) -> Callable[[str], str | list[Block]]:
    """Return `read_file` in the form to hand to a model: `path` alone, and no dotfiles."""
    folder = _folder(root)

    def read_file(path: str) -> str | list[Block]:
        """Read a file: text, an image, audio, video, a PDF or an Office document.

        Args:
            path: The file's path, relative to the working folder.
        """
        path = _spelled(path, "path")
        file = _inside(folder, path)
        asked = Path(os.path.normpath(folder / path))
        for each in (file, asked):
            parts = each.relative_to(folder).parts if each.is_relative_to(folder) else ()
            if any(part.startswith(".") for part in parts):
                raise UsageError(f"Cannot read {quoted(path)}: hidden files are not shared.")
        return _read(file, path, encoding, max_bytes)

    return read_file


def _spelled(path: str | os.PathLike[str], argument: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"Expected `{argument}` to be a string, got {type(path).__name__}.")
    return os.fspath(path)


def _folder(root: str | os.PathLike[str]) -> Path:
    folder = Path(os.path.realpath(_spelled(root, "root")))
    if not folder.is_dir():
        raise UsageError(f"The root {quoted(os.fspath(root))} is not a folder.")
    return folder


def _inside(folder: Path, path: str) -> Path:
    try:
        # At a loop of links, realpath gives up and may leave later links unresolved.
        file = Path(os.path.realpath(folder / path))
        is_inside = file.is_relative_to(folder) and file == Path(os.path.realpath(file))
    except ValueError:
        raise UsageError(f"Cannot read {quoted(path)}: no file can have that name.") from None
    if not is_inside:
        raise UsageError(f"Cannot read {quoted(path)}: it is outside the root folder.")
    return file


def _read(file: Path, shown: str, encoding: str, max_bytes: int) -> str | list[Block]:
    data, name = read_bytes(file, shown, max_bytes), Path(shown).name
    findings, label = examine(data), f"application/octet-stream;charset={encoding}"
    media_type = identify(data, findings.media_type, label, name)
    is_text = media_type is None or mime.is_text(media_type)
    is_misnamed = data and not findings.media_type and media_type not in mime.RAW_AUDIO
    if (is_text or is_misnamed) and (text := decode_text(data, label)) is not None:
        return text
    if is_text:
        reason = f"it is of no known type, and holds a NUL or bytes that are not {encoding}"
        raise UsageError(f"Cannot read {quoted(shown)}: {reason}. For text, pass its `encoding`.")
    # A damaged file in a tool result would fail every later turn.
    if fault := fault_of(findings, media_type):
        raise UsageError(f"Cannot read {quoted(shown)}: the file {FAULT_WORDS[fault]}.")
    block = attach(data, media_type, name=name)
    return [Text(f"{shown}: {_describe(block, len(data))}"), block]


def _describe(block: Media, size: int) -> str:
    facts = probe(block)
    known = [
        block.media_type,
        facts.width and f"{facts.width}x{facts.height} pixels",
        facts.pages and f"{facts.pages} page{'s' * (facts.pages != 1)}",
        facts.seconds and f"{facts.seconds:.1f} seconds",
        f"{size:,} bytes",
    ]
    return ", ".join(str(each) for each in known if each)
