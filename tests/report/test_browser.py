"""Each kind of page, clicked through in Chromium."""

from xml.etree import ElementTree

import numpy as np
from report.samples import ODD, clip_result, recording_result, sweep_result, timeline

from kinelex import Clip, Track
from kinelex.report import behaviour_colours
from kinelex.subjects.focus import Course, Focus


def saved(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return ElementTree.parse(download.value.path()).getroot()


def plays(page, selector):
    video = page.locator(selector).first
    video.scroll_into_view_if_needed()
    page.wait_for_function("v => !v.paused && v.videoWidth > 0 && v.currentTime > 0", arg=video.element_handle())
    return video


def test_a_cell_lists_its_clips_and_plays_three(opened, videos):
    result = clip_result([Clip(path) for path in videos])
    page = opened(result, command="kinelex evaluate '<b>.csv'")
    assert page.inner_text(".headline") == result.headline()
    assert page.inner_text(".note") == "A <b>note</b>."
    assert "kinelex evaluate '<b>.csv'" in page.inner_text("footer")
    assert page.locator(".matrix [scope=row]").all_inner_texts() == list(ODD)
    assert page.locator(".plots img").count() == 6
    assert page.locator(".mistakes b").all_inner_texts()[:2] == [
        f"{ODD[7]} → {ODD[0]}, 67%",
        f"{ODD[6]} → {ODD[7]}, 66%",
    ]

    page.click("[data-true='4'][data-predicted='4']")
    assert page.inner_text(".cell h3") == "1 clip of 走る, recognised"
    page.click("[data-true='0'][data-predicted='1']")
    assert page.inner_text(".cell h3") == "4 clips of <script>, taken for a&b"
    assert page.locator(".cell li button").all_inner_texts() == [videos[i].name for i in (2, 1, 2, 0)]
    assert page.locator(".cell video[loop]").count() == 3
    plays(page, ".cell video")

    page.click(".cell li button")
    for _ in range(3):
        page.click("#next")
        assert plays(page, "dialog video").evaluate("v => v.src").startswith("file:")
    assert page.is_disabled("#next")
    page.click("text=Close")
    for link in ("h2 .save", ".plots a"):
        assert saved(page, link).tag.endswith("svg")


def test_methods_of_many_classes_share_a_page(opened):
    labels = [f"a rather long name of class {n}" for n in range(21)]
    clips = [Clip(np.zeros((3, 16, 16), np.uint8), fps=5)]
    page = opened([clip_result(clips, labels, "motion", False), clip_result(clips, labels[:2], "codebook", False)])
    assert page.locator("h3:text-is('Recall by class')").is_visible()
    assert page.locator(".method:visible .matrix [scope=row]").count() == 21
    page.click("nav >> text=codebook")
    assert page.locator(".method:visible .matrix [scope=row]").count() == 2
    page.click(".method:visible .mistakes button")
    assert page.inner_text("#player-status") == "There is no file to play, so this is a preview."
    plays(page, "dialog video")


def test_true_bouts_lie_above_predicted_events(opened, footage):
    page = opened(recording_result(footage.recording))
    lane = page.locator(".lane").first
    lane.scroll_into_view_if_needed()
    whole, true, said = (lane.locator(s).bounding_box() for s in (".tracks", ".true button", ".predicted button"))
    assert true["y"] + true["height"] <= said["y"]
    for box, expected in ((true, (7, 7)), (said, (9, 4))):
        seconds = np.array([box["x"] - whole["x"], box["width"]]) * 28 / whole["width"]
        np.testing.assert_allclose(seconds, expected, atol=0.1)
    assert lane.locator(".unscored").count() == 2
    drawing = saved(page, ".recording .save")
    assert [text.text for text in drawing.findall("{*}text")][:2] == list(ODD[:2])
    bars = [bar for bar in drawing.findall("{*}rect") if bar.get("fill") == behaviour_colours(ODD[:2])[ODD[0]]]
    assert [round(float(bar.get("width")) * 28 / 720, 1) for bar in bars] == [7, 4]
    lane.locator(".true button").click()
    assert page.inner_text("#player-title") == "<script>, as annotated"


def test_an_event_plays_its_video_from_there_or_else_a_preview(opened, footage, unplayable):
    page = opened(
        [
            timeline(footage.recording, [(20.0, 24.0, "走る", 0.75), (9.0, 11.0, "走る", 0.996)]),
            timeline(unplayable, [(0.5, 1.5, "$x$", 0.9)], end=2.0, error=f"{unplayable}: cut off <here>"),
            timeline(footage.new_clip),
        ]
    )
    assert page.locator(".total").all_inner_texts() == ["2×, 6.0 s", "1×, 1.0 s"]
    assert page.inner_text(".recording .note") == "cut off <here>"
    page.locator("dialog video").evaluate("v => { v.onseeking = () => window.sought = v.currentTime }")
    page.click(".track button")
    page.wait_for_function("() => window.sought")
    assert page.evaluate("window.sought") == 20
    assert plays(page, "dialog video").evaluate("v => v.src") == footage.recording.as_uri()
    page.click("#previous")
    assert page.inner_text("#player-title") == "走る, >99%"
    page.keyboard.press("Escape")
    page.click("[data-label='$x$'] button")
    page.wait_for_selector("text=so this is a preview")
    assert plays(page, "dialog video").evaluate("v => v.src").startswith("data:")


def test_the_gallery_shows_each_words_patches(opened, videos):
    page = opened(sweep_result(Clip(videos[0])))
    assert page.locator(".plots h3").all_inner_texts() == ["From 100 words", "From 50 words"]
    widths = [plays(page, f".words >> nth={n} >> video").evaluate("v => v.videoWidth / v.videoHeight") for n in (0, 1)]
    assert np.round(widths).tolist() == [2, 1]
    page.click("summary")
    assert "<script>.mp4" in page.inner_text("details")


def test_the_player_outlines_a_region_and_a_followed_subject(opened, videos):
    x = np.array([10.0, 40.0])
    focus = Focus(Course(Track("b", np.array([0.0, 1.0]), x, x, x, np.full(2, 10.0), np.zeros(2, bool))))
    views = [Clip(videos[0], crop=(8, 4, 16, 32), subject="A1"), Clip(videos[0], subject="b", focus=focus)]
    page = opened([timeline(view, [(0.0, 1.0, ODD[0], 0.9)]) for view in views])
    assert "2 views of 1 video" in page.inner_text(".headline")
    for number, expected in enumerate(["M8 4h16v32h-16z", "M16 16h18v18h-18z"]):
        page.locator(".track button").nth(number).click()
        plays(page, "dialog video").evaluate("v => { v.pause(); v.currentTime = 0.5; }")
        page.locator(f".view path[d='{expected}']").wait_for(state="visible")
        page.click("text=Close")
