"""The web page, in Chromium."""

import shutil
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from resident import until
from support import need

import deixis

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
MICROPHONE = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


@pytest.fixture(scope="module")
def browser():
    need(shutil.which("chromium"), "chromium")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET + MICROPHONE)


@pytest.fixture
def visit(browser, served):
    """Opens the page. No test may raise a script error, or ask anything of another host."""
    pages, faults = [], []

    def open_page(token=served.token, **options):
        pages.append(page := browser.new_page(**{"locale": "en-GB"} | options))
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(served.url) or faults.append(request.url))
        page.goto(f"{served.url}/#token={token}")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def say(page, text):
    page.locator("#sentence").fill(text)
    page.keyboard.press("Enter")
    return page.locator(".reply").last


def test_it_asks_for_the_token_and_keeps_it_out_of_the_address(visit, served):
    page = visit("wrong")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("Token").fill(served.token)
    page.keyboard.press("Enter")
    expect(say(page, "list the virtual machines").get_by_role("cell", name="db-01")).to_be_visible()
    assert "token" not in page.url


def test_choices_and_confirmations_by_keyboard_alone(visit, served):
    page = visit()

    def press(name):
        button = page.get_by_role("button", name=name, exact=True)
        expect(button).to_be_visible()
        expect(page.get_by_label("Your sentence")).to_be_focused()  # so Enter never confirms by accident
        until(lambda: page.keyboard.press("Shift+Tab") or button.evaluate("one => one === document.activeElement"))
        page.keyboard.press("Enter")

    say(page, "delete the VM")
    press("db-01")
    expect(page.locator(".reply").last).to_contain_text('shed.delete_vm(vm="db-01")')
    press("No")
    expect(page.locator(".reply").last).to_contain_text("I did nothing")
    say(page, "delete the VM web-01")
    press("Yes, run it")
    expect(page.locator(".reply").last).to_contain_text("Done")
    assert served.done == ["delete web-01"]


def test_it_shows_why_and_takes_a_correction(visit, served):
    page = visit()
    reply = say(page, "turn on the attic light")
    reply.get_by_text("Why?").click()
    expect(reply).to_contain_text('light = "attic" from inventory')
    reply = say(page, "supper time everybody")
    reply.get_by_text("Why?").click()
    served.reset()
    reply.get_by_role("button", name="another tool").click()
    reply.get_by_role("combobox").select_option("shed.ring_bell")
    reply.get_by_role("button", name="Correct", exact=True).click()
    expect(page.locator(".reply").last).to_contain_text("Learned")
    expect(say(page, "supper time everybody")).to_contain_text("Done")
    assert served.done == ["ring", "ring"]


def test_one_click_names_the_tool_that_was_meant(visit, served):
    page = visit()
    reply = say(page, "kill the porch light for the night owls")
    reply.get_by_text("Why?").click()
    other = reply.locator(".candidate", has_text="I meant this").first
    meant = other.locator("code").text_content()
    other.get_by_role("button").click()
    until(lambda: meant in "".join(line for line in served.run("examples").stdout.splitlines() if "owls" in line))


def test_a_long_call_shows_its_progress_and_can_be_cancelled(visit, served):
    page = visit()
    say(page, "run the backup")
    operations = page.locator("#operations")
    expect(operations.get_by_role("progressbar")).to_have_attribute("max", "4")
    expect(say(page, "turn on the porch light")).to_contain_text("Done")
    operations.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("log")).to_contain_text("Cancelled: run backup")


def test_tools_history_and_reports_show_text_as_text(visit, served):
    reports = served.home / "state" / "lab" / "reports"
    reports.mkdir(parents=True, exist_ok=True)
    script = "try { localStorage.length } catch { document.write('apart from the token') }"
    (reports / "nightly.html").write_text(f"<style>h1 {{color: red}}</style><h1>Nightly</h1><script>{script}</script>")
    page = visit()
    expect(say(page, "read the label")).to_contain_text("<b id=markup>bold</b> & co")
    expect(page.locator("#servers").get_by_role("img", name="up")).to_be_visible()
    page.get_by_role("link", name="Tools").click()
    page.get_by_label("Filter the tools").fill("label")
    expect(page.locator(".tool")).to_have_text(["read_labelRead the <b>label</b>read"])
    page.get_by_role("link", name="History").click()
    expect(page.locator("#view-history li").first).to_contain_text("<b id=markup>")
    page.get_by_role("link", name="Reports").click()
    report = page.frame_locator("iframe")
    expect(report.locator("h1")).to_have_css("color", "rgb(255, 0, 0)")
    expect(report.locator("body")).to_contain_text("apart from the token")


def test_on_a_french_phone_in_the_dark(visit):
    page = visit(viewport={"width": 340, "height": 640}, is_mobile=True, color_scheme="dark", locale="fr-CA")
    say(page, "supprime la VM web-01").get_by_text("Pourquoi").click()
    expect(page.get_by_role("button", name="Oui, exécuter")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 21, 20)")
    for view in ("Outils", "Historique", "Parler"):
        page.get_by_role("link", name=view).click()
        wide = "[...document.querySelectorAll('html, nav, main > *, #scroll')].filter(e => e.scrollWidth > 340).length"
        assert page.evaluate(wide) == 0


@pytest.mark.parametrize(("heard", "calls"), [("turn on the attic light", ["on attic"]), ("", [])])
def test_the_microphone_uploads_a_recording_and_silence_says_nothing(visit, served, heard, calls):
    page, uploads = visit(), []

    def transcribe(route):
        uploads.append(route.request.headers["content-type"])
        route.fulfill(json={"text": heard})

    page.route("**/assistant/transcribe?*", transcribe)
    page.get_by_role("button", name="Speak").click()
    expect(page.get_by_placeholder("Listening…")).to_be_visible()
    page.wait_for_timeout(500)
    page.get_by_role("button", name="Stop and send").click()
    expect(page.locator(".reply")).to_contain_text("Done" if heard else "I heard nothing")
    assert (uploads[0].startswith("audio/"), served.done) == (True, calls)


@pytest.mark.parametrize("area", ["web", "serve"])
def test_both_languages_have_the_same_words(area):
    packs = Path(deixis.__file__).parent / "packs"
    english, french = (tomllib.loads((packs / one / "replies" / f"{area}.toml").read_text()) for one in ("en", "fr"))
    assert english.keys() == french.keys()
