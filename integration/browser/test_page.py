"""The page and a notebook's cell, in a real Chromium."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright

import blockwire as bw
from blockwire.cli import main
from tests.support.exhibits import every_kind, full_of_markup

WHAT_LOADED = """() => [...document.querySelectorAll("img, audio, video")].map(
    (each) => [each.localName, each.naturalWidth || each.videoWidth || each.duration || 0])"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.fail("Put Chromium on PATH, as `chromium`.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def outside():
    """A server on loopback that stands for the outside, and notes what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def visit(browser, outside):
    tab = browser.new_page()

    def open_file(file):
        tab.goto(file.as_uri())
        return tab, outside.asked

    yield open_file
    tab.close()


def as_page(request, folder):
    saved, page = folder / "<img src=x>.json", folder / "page.html"
    saved.write_bytes(bw.dumps(request))
    model = "anthropic/claude-sonnet-5-6"
    assert main(["inspect", str(saved), "--model", model, "--html", str(page)]) == 0
    return page


def as_cell(request, folder):
    page = folder / "cell.html"
    page.write_text(f'<meta charset="utf-8">{request._repr_html_()}', encoding="utf-8")
    return page


@pytest.mark.parametrize("render", [as_page, as_cell])
def test_pictures_and_players_load_and_the_style_applies(visit, tmp_path, render):
    tab, _ = visit(render(every_kind(), tmp_path))
    tab.wait_for_load_state("networkidle")
    assert tab.evaluate(WHAT_LOADED) == [["img", 420], ["audio", 1], ["video", 320]]
    assert tab.evaluate("getComputedStyle(document.querySelector('.bw-turn')).display") == "grid"


@pytest.mark.parametrize("render", [as_page, as_cell])
def test_markup_is_shown_and_nothing_runs_or_loads(visit, outside, tmp_path, render):
    tab, asked = visit(render(full_of_markup(outside.url), tmp_path))
    tab.wait_for_load_state("networkidle")
    assert tab.title() in ("", "<img src=x>.json")
    assert tab.locator("script, svg, link, a, iframe, object, embed").count() == 0
    assert tab.evaluate(WHAT_LOADED) == [["img", 420]]
    assert '<script>document.title="ran"</script>' in tab.inner_text("body")
    assert asked == []


@pytest.mark.parametrize(("render", "is_stopped"), [(as_page, True), (as_cell, False)])
def test_the_policy_would_stop_markup_that_got_through(
    visit, outside, tmp_path, render, is_stopped
):
    page = render(every_kind(), tmp_path)
    planted = f'<script>document.title="ran"</script><img src="{outside.url}/img">'
    page.write_bytes(page.read_bytes() + planted.encode())
    tab, asked = visit(page)
    assert (tab.title() != "ran", asked == []) == (is_stopped, is_stopped)


def test_the_page_fits_a_phone(visit, outside, tmp_path):
    tab, _ = visit(as_page(full_of_markup(outside.url), tmp_path))
    tab.set_viewport_size({"width": 380, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 380
