"""Whole jobs in Chromium."""

import errno
import os

import av
import numpy as np
import pytest

from kinelex import load_dataset
from kinelex.demo import ACTIONS

_BRIGHTNESS = """() => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(document.querySelector("#timeline video"), 0, 0, 1, 1);
    return context.getImageData(0, 0, 1, 1).data[1];
}"""

_IS_STILL_CHOSEN = """async ([chosen, stored]) => {
    const { Ethogram } = await import("./ethogram.js");
    return Object.assign(new Ethogram({}), { chosen }).isChosen(stored);
}"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    page.locator("#saved", has_text="Saved to").wait_for()


def at_frame(page, number):
    page.locator(".clock").get_by_text(f"frame {number}").wait_for()
    page.wait_for_function(
        "() => (video => video.readyState > 1 && !video.seeking)(document.querySelector('#timeline video'))"
    )
    page.locator("#timeline .message").wait_for(state="hidden")


def marks(labeller, number=0):
    return labeller.all_marks()[number][1]


def fits_the_window(page):
    return page.evaluate(
        """[...document.querySelectorAll("html, header, main")].every(
            node => node.scrollWidth <= node.clientWidth && node.scrollHeight <= node.clientHeight)"""
    )


def test_from_an_empty_start_to_exported_events(labeller_of, serve, visit, table, truth):
    labeller = labeller_of()
    page = visit(serve(labeller))
    page.get_by_text("From raw video to timelines").wait_for()
    page.wait_for_function("() => document.querySelector('.player:not(.waiting) video').played.length > 0")
    page.keyboard.type(", ".join(ACTIONS) + "\n")
    page.locator("#behaviours li").nth(4).wait_for()
    for _ in range(9):
        caption = page.locator(".caption:not(:empty)").inner_text()
        name, start = caption.split(" · 0:")
        longest = max(truth(name, float(start), float(start) + 2.8), key=lambda b: b[1] - b[0], default=None)
        press(page, str(ACTIONS.index(longest[2]) + 1) if longest else "0")
    press(page, "x")
    saved(page)
    before = table.read_text().count("\n"), [own.seen for _, own in labeller.all_marks()]
    page.locator(".caption:not(:empty)").wait_for()
    press(page, "Shift+Digit1", "Shift+Digit2", "Enter")
    saved(page)
    assert [own.seen for _, own in labeller.all_marks()] != before[1]
    press(page, "z")
    saved(page)
    assert (table.read_text().count("\n"), [own.seen for _, own in labeller.all_marks()]) == before
    assert fits_the_window(page)

    page.get_by_text("Up to date").wait_for()
    label = max(labeller.tallies().items(), key=lambda item: item[1].bouts)[0]
    press(page, "m")
    page.locator("#hunt select").select_option(label)
    page.locator(".tile").first.wait_for()
    seconds = labeller.tallies()[label].seconds
    press(page, "1")
    page.get_by_role("button", name="Save 1 yes").click()
    saved(page)
    assert labeller.tallies()[label].seconds > seconds
    assert fits_the_window(page)

    press(page, "a", "Enter")
    for _ in range(8):
        page.get_by_text("Random check").wait_for()
        press(page, "1")
    saved(page)
    press(page, "a")
    page.locator(".results .range").first.wait_for()
    press(page, "f")
    page.get_by_role("heading", name="Saved", exact=True).wait_for()
    assert ",person," in labeller.outputs.events.read_text()
    assert load_dataset(table).recordings and labeller.outputs.model.exists()


def test_editing_in_the_timeline(labeller_of, serve, visit):
    name = "<img src=x>"
    labeller = labeller_of(labels=["walk", name])
    page = visit(serve(labeller))
    assert page.locator("#behaviours .name").all_inner_texts() == ["walk", name]
    press(page, "t", "Shift+ArrowRight", "1", "Shift+ArrowRight", "2", "ArrowRight", "1", "Shift+ArrowRight", "2")
    press(page, "Shift+ArrowRight", "p", "1")
    saved(page)
    assert marks(labeller).bouts == [(1, 2.08, "walk"), (2, 3.08, name), (4.04, 4.04, "walk")]
    box = page.locator("#timeline canvas").bounding_box()

    def drag(start, end, height):
        for time, act in ((start, page.mouse.down), (end, page.mouse.up)):
            page.mouse.move(box["x"] + 104 + time / 27 * (box["width"] - 104), box["y"] + height, steps=2)
            act()
        saved(page)

    drag(10, 12, 35)
    drag(12, 14, 35)
    assert marks(labeller).bouts[-1][:2] == pytest.approx((10, 14), abs=0.05)
    press(page, "ArrowUp", "Delete")
    drag(20, 25, 8)
    press(page, "0")
    saved(page)
    assert len(marks(labeller).bouts) == 3
    assert marks(labeller).known[-1] == pytest.approx((20, 25), abs=0.05)
    assert page.evaluate(_IS_STILL_CHOSEN, [[1, 61 / 30, "walk"], [1, 2.0333, "walk"]])
    assert not page.evaluate(_IS_STILL_CHOSEN, [[1, 2.001, "walk"], [1, 2, "walk"]])
    assert fits_the_window(page)


@pytest.mark.parametrize(("suffix", "codec", "is_file"), [("mp4", "libx264", True), ("avi", "mpeg4", False)])
def test_the_picture_is_the_frame_that_the_time_says(labeller_of, serve, visit, tmp_path, suffix, codec, is_file):
    with av.open(video := tmp_path / f"counter.{suffix}", "w") as container:
        stream = container.add_stream(codec, 30, width=64, height=48)
        for number in range(200):
            frame = np.full((48, 64, 3), 15 + 30 * (number % 8), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    page = visit(serve(labeller_of([video], labels=["a"])))
    press(page, "t")
    moves = [(["ArrowRight"], 1), (["Shift+ArrowRight"] * 5, 151), (["ArrowLeft"] * 2, 149), (["ArrowRight"], 150)]
    for keys, number in moves:
        press(page, *keys)
        at_frame(page, number)
        page.wait_for_function(f"() => Math.abs(({_BRIGHTNESS})() - {15 + 30 * (number % 8)}) < 12", timeout=10_000)
    assert page.locator("#timeline video").get_attribute("src").startswith("video/") == is_file
    press(page, "ArrowLeft", "ArrowLeft", ".", ".", " ")
    at_frame(page, 199)


def test_a_failure_to_save_stops_the_page_and_outlives_a_reload(labeller_of, serve, visit, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    labeller = labeller_of(labels=["walk"])
    page = visit(serve(labeller))
    page.on("dialog", lambda dialog: dialog.accept())
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        press(page, "1")
        page.get_by_role("alertdialog").get_by_text("No space left").wait_for()
        page.reload()
        page.get_by_role("alertdialog").get_by_text("1 edit").wait_for()
        assert labeller.tallies()["walk"].bouts == 0
    saved(page)
    assert labeller.tallies()["walk"].bouts == 1


def test_a_second_tab_overwrites_nothing(labeller_of, serve, visit):
    labeller = labeller_of(labels=["walk", "wave"])
    labeller.encode()
    address = serve(labeller)
    first, second = visit(address), visit(address)
    assert first.locator(".caption").inner_text() == second.locator(".caption").inner_text()
    press(first, "1")
    saved(first)
    press(second, "2")
    second.get_by_text("already scored").wait_for()
    assert [tally.bouts for tally in labeller.tallies().values()] == [1, 0]


def test_regions_are_drawn_named_and_remembered(labeller_of, serve, visit, days, table):
    labeller = labeller_of([days[0].clip], labels=["walk"])
    page = visit(serve(labeller))
    press(page, "r")
    box = page.locator("#regions canvas").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] - 1)
    page.mouse.up()
    page.keyboard.type("left\n\n")
    page.locator(".caption", has_text="left · day1.mp4").wait_for()
    press(page, "1")
    saved(page)
    (recording,) = load_dataset(table).recordings
    assert recording.clip.subject == "left" and recording.clip.crop == pytest.approx((0, 0, 80, 120), abs=3)
    labeller.set_regions({"cage": recording.clip.crop})
    assert [(own.clip.subject, len(own.bouts)) for own in load_dataset(table).recordings] == [("cage", 1)]
    page.locator(".caption", has_text="cage").wait_for()
    press(page, "r")
    page.get_by_role("button", name="Set grid").click()
    page.get_by_role("button", name="Label 4 regions").click()
    page.get_by_text("also has labels of other views").wait_for()
    assert [view.clip.subject for view in labeller_of([days[0].clip]).views] == ["A1", "A2", "B1", "B2"]
