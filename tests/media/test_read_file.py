import inspect

import pytest

import blockwire as bw
from tests.media.samples import TYPES, sample


@pytest.fixture
def root(tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    folder = tmp_path / "root"
    (folder / ".git").mkdir(parents=True)
    for name in ("notes.txt", ".env", ".git/config"):
        (folder / name).write_text("hello")
    links = {"out": tmp_path, "leak.txt": tmp_path / "secret.txt", "alias": "notes.txt"}
    for name, target in {**links, "plain.txt": ".env", "loop": "loop"}.items():
        (folder / name).symlink_to(target)
    return folder


@pytest.mark.parametrize("extension", TYPES)
def test_text_is_a_string_and_anything_else_a_line_and_a_block(extension, root):
    (root / f"a.{extension}").write_bytes(data := sample(extension))
    result = bw.read_file(f"a.{extension}", root)
    if extension in ("svg", "csv", "html", "txt"):
        assert result == data.decode()
    else:
        line, block = result
        assert line.text.startswith(f"a.{extension}: {TYPES[extension]}, ")
        assert (block.data, block.media_type) == (data, TYPES[extension])


def test_the_line_gives_the_measures(root):
    (root / "a.pdf").write_bytes(data := sample("pdf"))
    line = bw.read_file("a.pdf", root)[0]
    assert line.text == f"a.pdf: application/pdf, 2 pages, {len(data):,} bytes"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["a.TXT", "Makefile", "a.ts", "pointer.png"])
def test_text_is_read_however_it_was_saved(name, encoding, root):
    (root / name).write_bytes("Grüße\r\n".encode(encoding))
    assert bw.read_file(name, root) == "Grüße\r\n"


def test_a_legacy_encoding_is_named_not_guessed(root):
    (root / "a.csv").write_bytes("Grüße".encode("cp1252"))
    with pytest.raises(bw.UsageError, match="`encoding`"):
        bw.read_file("a.csv", root)
    assert bw.read_file("a.csv", root, encoding="cp1252") == "Grüße"


def test_an_empty_file_is_empty_text_unless_it_is_named_as_media(root):
    (root / "__init__.py").touch()
    (root / "a.png").touch()
    assert bw.read_file("__init__.py", root) == ""
    with pytest.raises(bw.UsageError, match="is empty"):
        bw.read_file("a.png", root)


def test_a_damaged_file_never_enters_the_history(root):
    (root / "a.png").write_bytes(sample("png")[:60])
    with pytest.raises(bw.UsageError, match="cut short"):
        bw.read_file("a.png", root)


def test_a_file_over_the_limit_is_refused(root):
    with pytest.raises(bw.UsageError, match="over the limit of 4"):
        bw.read_file("notes.txt", root, max_bytes=4)


@pytest.mark.parametrize(
    "path", ["../secret.txt", "../missing", "leak.txt", "out/secret.txt", "loop/../leak.txt"]
)
def test_nothing_outside_the_root_is_read(path, root):
    for read in (bw.file_tool(root), lambda path: bw.read_file(path, root)):
        for each in (path, str(root / path)):
            with pytest.raises(bw.UsageError, match="outside the root"):
                read(each)


def test_links_and_absolute_paths_work_inside_the_root(root):
    read = bw.file_tool(root / "out" / "root")
    assert {read("alias"), read("./notes.txt"), read(str(root / "notes.txt"))} == {"hello"}


@pytest.mark.parametrize("path", [".env", ".git/config", "plain.txt", "x/../.env"])
def test_only_the_tool_refuses_dotfiles(path, root):
    assert bw.read_file(path, root) == "hello"
    with pytest.raises(bw.UsageError, match="hidden"):
        bw.file_tool(root)(path)


def test_a_root_may_itself_be_hidden(root):
    assert bw.file_tool(root / ".git")("config") == "hello"


def test_the_tool_exposes_only_the_path(root):
    read = bw.file_tool(root)
    assert list(inspect.signature(read).parameters) == ["path"]
    tool = bw.Tool.from_function(read)
    assert (tool.name, tool.parameters["required"]) == ("read_file", ["path"])
