import os
import shutil

import av
import pytest
from report.samples import ODD

from kinelex.demo import FPS, draw_clip
from kinelex.report import write_report
from kinelex.video import write_video


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        give_up = pytest.fail if os.environ.get("KINELEX_REQUIRE_BROWSER") else pytest.skip
        give_up("pages are not opened, since there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Gives a result's page in a narrow window. A console message, or a request that leaves the machine, fails."""
    faults, page = [], browser.new_page(viewport={"width": 360, "height": 800})
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def opened(result, **options):
        write_report(tmp_path / "page.html", result, n_jobs=1, **options)
        page.goto((tmp_path / "page.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator("script").count() == 2
        return page

    yield opened
    page.close()
    assert not faults


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    """Three short videos with odd names."""
    folder = tmp_path_factory.mktemp("private-folder")
    paths = [folder / f"{name}.mp4" for name in (ODD[0], "a&b #1 100%", "走る $x$")]
    write_video(paths[0], draw_clip("wave", 0, seconds=1.2, rows=48), FPS)
    for path in paths[1:]:
        shutil.copy(paths[0], path)
    return paths


@pytest.fixture(scope="session")
def unplayable(tmp_path_factory):
    """An MP4 file whose codec browsers lack."""
    path = tmp_path_factory.mktemp("old") / "old.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", FPS, width=64, height=48)
        for frame in draw_clip("wave", 0, seconds=2, rows=48):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path
