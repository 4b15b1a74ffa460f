import shutil

import pytest

NO_BACKGROUND_NETWORKING = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def open_page():
    """Open a file in Chromium, offline. Any other request, error or dialog fails the test."""
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=NO_BACKGROUND_NETWORKING)

        def open_file(path, width=1100):
            page = browser.new_page(offline=True, viewport={"width": width, "height": 800})
            events = []
            page.on("request", lambda request: events.append(request.url))
            for trouble in ("console", "pageerror", "dialog"):
                page.on(trouble, lambda event: events.append(str(event)))
            page.goto(path.as_uri())
            assert [event for event in events if not event.startswith("data:")] == [path.as_uri()]
            return page

        yield open_file
        browser.close()
