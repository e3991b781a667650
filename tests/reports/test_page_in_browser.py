"""The HTML page as its reader meets it, in headless Chromium."""

import shutil
from dataclasses import replace

import pytest

from ecpec_jax.data.record import Candidate, Conversation, Utterance
from ecpec_jax.reports.page import write_page

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

CALL = Conversation(
    "call",
    (
        Utterance(1, "The bag is gone.", "agent", "neutral"),
        Utterance(2, "You must be joking.", "customer", "anger", (1, 2), emotion_score=0.95, cause_scores=(0.9, 0.4)),
        Utterance(3, "Oh dear.", "agent", "neutral", emotion_score=0.2, candidates=(Candidate(2, "sadness", 0.1),)),
        Utterance(4, "Wait, what is that?", "customer", "hope", (5,)),
        Utterance(5, "Here it comes.", "agent", "neutral"),
    ),
)
CALM = Conversation("calm", (Utterance(1, "Room 4.", "clerk", "neutral"),))


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    """Opens conversations as a page. The test fails if that logs anything, throws, or requests a second resource."""
    page, path, events = browser.new_page(), tmp_path / "page.html", []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: events.append(request.url))

    def open_page(conversations, **options):
        with path.open("w", newline="\r\n") as file:  # as Windows writes it, which must not break the policy's hashes
            write_page(conversations, file, **options)
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert events == [path.as_uri()]


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def arrows(page):
    """(from turn, to turn) for each arrow, judged by where its two ends lie on the screen."""
    found = page.evaluate("""() => {
        const turns = [...document.querySelectorAll(".turn, .elsewhere")];
        const turnAt = (y) => turns.findLast((turn) => turn.getBoundingClientRect().top <= y);
        const name = (turn) => +turn.querySelector(".number")?.textContent || turn.textContent;
        return [...document.querySelectorAll(".arrow")].map((arrow) => {
            const { top, bottom } = arrow.getBoundingClientRect();
            const headAtTop = parseFloat(getComputedStyle(arrow, "::after").top) < 0;
            return (headAtTop ? [bottom, top] : [top, bottom]).map(turnAt).map(name);
        });
    }""")
    return set(map(tuple, found))


def test_arrows_join_emotions_to_their_causes_at_any_width(show):
    page = show([CALL, CALM])
    assert arrows(page) == {(2, 1), (2, 2), (4, 5)}
    page.set_viewport_size({"width": 320, "height": 600})
    assert arrows(page) == {(2, 1), (2, 2), (4, 5)}
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert texts(page, "#totals") == ["2 conversations · 2 emotional turns · 3 emotion-cause pairs"]
    assert texts(page, ".conversation h2 .muted") == ["5 turns", "1 turn, no emotion found"]
    assert not page.is_visible("#gold") and not page.is_visible("#pager")


def test_every_label_has_its_own_colour(show):
    labels = ["neutral", "happy", "excited", "angry", "frustrated", "hope", "骄傲"]
    page = show([Conversation("c", tuple(Utterance(n, "text", emotion=label) for n, label in enumerate(labels, 1)))])
    colours = page.locator(".turn").evaluate_all("turns => turns.map(turn => getComputedStyle(turn).backgroundColor)")
    assert len(set(colours)) == len(labels)
    assert not page.is_visible("#threshold")


def test_the_slider_adds_candidates_and_drops_weak_pairs(show):
    page = show([CALL], threshold=0.253)
    assert page.input_value("#threshold") == "0.25"
    page.fill("#threshold", "0.1")
    assert arrows(page) == {(2, 1), (2, 2), (3, 2), (4, 5)}
    assert texts(page, ".turn .label") == ["anger · 0.95", "sadness · 0.20", "hope"]
    page.fill("#threshold", "0.5")
    assert arrows(page) == {(2, 1), (4, 5)}
    page.fill("#threshold", "1")
    assert arrows(page) == {(4, 5)}  # it has no score
    assert texts(page, ".turn .label") == ["hope"]
    page.click("#reset")
    assert arrows(page) == {(2, 1), (2, 2), (4, 5)}


def test_filters_narrow_the_arrows_and_the_summary(show):
    page = show([CALL, CALM], threshold=0.3)
    page.fill("#threshold", "0")
    assert texts(page, "#summary .who > :first-child") == [
        "agent → customer",
        "customer → themselves",
        "customer → agent",
    ]
    assert texts(page, "#summary .label") == ["anger 1", "hope 1", "anger 1", "sadness 1"]
    page.select_option("#speaker", label="customer")
    assert arrows(page) == {(2, 1), (2, 2), (4, 5)}
    assert texts(page, ".conversation .id") == ["call"]
    page.select_option("#emotion", label="hope")
    assert arrows(page) == {(4, 5)}
    assert texts(page, "#summary .label") == ["hope 1"]
    page.select_option("#speaker", label="agent")
    assert texts(page, "#conversations") == ["No conversation matches."]
    page.select_option("#speaker", index=0)
    page.select_option("#emotion", index=0)
    page.fill("#search", "ROOM")
    assert texts(page, ".conversation .id") == ["calm"]


def test_gold_labels_mark_right_wrong_and_missed_pairs(show):
    gold = {2: (1,), 3: (2,)}
    turns = tuple(replace(turn, gold_causes=gold.get(turn.turn, ())) for turn in CALL.utterances)
    page = show([replace(CALL, utterances=turns)])
    assert texts(page, ".cause") == [
        "✓ right: turn 1, agent · 0.90",
        "✗ wrong: this turn · 0.40",
        "○ missed: turn 2, customer",
        "✗ wrong: turn 5, agent",
    ]
    assert texts(page, "#gold-scores") == ["Precision 33.3, recall 50.0, F1 40.0"]
    page.fill("#threshold", "0.05")
    assert texts(page, ".verdict") == ["✓ 2 right", "✗ 2 wrong", "○ 0 missed"]


def test_users_text_stays_text(show):
    markup = """</script><!--<script><b id="made">"bold"</b> &amp; $style \\u003c \u2028 😠 好 <!-- data -->\n"""
    names = [markup, "__proto__", "constructor"]
    turns = tuple(Utterance(n, name, name, name, (1,)) for n, name in enumerate(names, 1))
    page = show([Conversation(markup, turns), CALM])
    assert page.locator("#made").count() == 0
    assert texts(page, ".conversation .id") == [markup, "calm"]
    assert texts(page, ".text")[:3] == texts(page, ".speaker")[:3] == texts(page, ".turn .label") == names
    page.select_option("#speaker", label="__proto__")
    assert texts(page, "#summary .name") == [markup, "__proto__"]
    assert texts(page, "#summary .label") == ["__proto__ 1"]


def test_a_thousand_conversations_are_paged_and_all_counted(show):
    page = show(replace(CALL, id=f"call {index}") for index in range(1000))
    assert texts(page, "#summary .count") == ["2,000 pairs", "1,000 pairs"]
    assert page.locator(".conversation").count() == 20
    page.click("#next")
    assert texts(page, ".conversation .id")[0] == "call 20"
    page.fill("#page", "9999")
    page.press("#page", "Enter")
    assert texts(page, ".conversation .id")[-1] == "call 999"


def test_a_long_conversation_links_across_its_pages(show):
    turns = [Utterance(turn, f"line {turn}") for turn in range(1, 5000)]
    page = show([Conversation("long", (*turns, Utterance(5000, "At last!", emotion="joy", causes=(7, 4999))))])
    assert page.locator(".turn").count() == 200
    page.select_option("#emotion", label="joy")
    assert arrows(page) == {(5000, "4,800 earlier turns"), (5000, 4999)}
    page.get_by_role("button", name="turn 7").click()
    assert texts(page, ".turn:focus .text") == ["line 7"]


def test_an_empty_page_says_so(show):
    assert texts(show([]), "#conversations") == ["No conversations."]
