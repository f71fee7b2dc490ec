"""A Chromium driver for `warchest demo`. The default viewport is phone-sized."""

import shutil
import subprocess
from contextlib import contextmanager

from tests.support.processes import WARCHEST_EXECUTABLE

PHONE_VIEWPORT = {"width": 390, "height": 844}
DESKTOP_VIEWPORT = {"width": 1280, "height": 720}
_CHROMIUM_OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
_LAST_ACTION_SCRIPT = "window.simcordPreview.lastAction?.correlation"


class DemoBrowser:
    """A page driver that counts slash commands and, outside commands, taps.

    Each button, text input, checkbox, select menu and option counts as one tap, as does closing a menu that stays
    open after a selection. Scrolling and typing do not count.
    """

    def __init__(self, page):
        self.page = page
        self.messages = page.locator("#channel-message-list > [data-message-id]")
        self.command_count = 0
        self.tap_count = 0

    @property
    def latest_message(self):
        return self.messages.last

    @property
    def modal(self):
        return self.page.get_by_role("dialog")

    def find_card(self, text):
        """Return the latest message that contains `text`."""
        return self.messages.filter(has_text=text).last

    @contextmanager
    def wait_for_response(self):
        """Wait until the page has rendered the response to the action in the `with` block."""
        self.page.wait_for_function("() => window.simcordPreview.ready")
        before = self.page.evaluate(_LAST_ACTION_SCRIPT)
        yield
        self.page.wait_for_function(
            f"before => window.simcordPreview.ready && {_LAST_ACTION_SCRIPT} !== before", arg=before
        )

    def assert_visible(self, *texts, on=None):
        """Assert that all `texts` are fully in the viewport, in message `on` (default: the latest message)."""
        from playwright.sync_api import expect

        for text in texts:
            expect((on or self.latest_message).get_by_text(text).last).to_be_in_viewport(ratio=0.99)

    def switch_user(self, name):
        with self.wait_for_response():
            self.page.get_by_label("Viewing as", exact=True).select_option(label=name)

    def switch_channel(self, name):
        with self.wait_for_response():
            self.page.get_by_label("Channel", exact=True).select_option(name)

    def send_command(self, command, **options):
        self.command_count += 1
        page = self.page
        page.locator("#channel-composer-input").fill(f"/{command}")
        page.locator(".command-entry").filter(has=page.get_by_text(f"/{command}", exact=True)).click()
        for name, value in options.items():
            pill = page.locator(".command-pill").filter(has=page.get_by_text(name, exact=True))
            if not pill.count():
                page.locator(".command-ghost").click()
                page.locator(".command-suggestion").filter(has=page.get_by_text(name, exact=True)).click()
            pill.locator("input").fill(str(value))
            if pill.locator("input").get_attribute("role") == "combobox":
                page.locator(".command-suggestion:visible").filter(has_text=str(value)).first.click()
        with self.wait_for_response():
            page.locator("#send-message").click()

    def tap(self, target):
        self.tap_count += 1
        target.click()

    def press(self, label, on=None):
        with self.wait_for_response():
            self.tap((on or self.page).get_by_role("button", name=label, exact=True).last)

    def select_options(self, field, *labels):
        menu = self.modal.get_by_role("combobox", name=field)
        self.tap(menu)
        for label in labels:
            self.tap(self.page.get_by_role("option", name=label).last)
        if menu.get_attribute("aria-expanded") == "true":
            self.tap(self.modal.get_by_role("heading").first)

    def check_box(self, field, label):
        self.tap(self.modal.get_by_role("group", name=field).get_by_text(label, exact=True))

    def fill_field(self, field, text):
        text_box = self.modal.get_by_role("textbox", name=field).first
        self.tap(text_box)
        text_box.fill(text)


@contextmanager
def open_demo_browser(viewport=PHONE_VIEWPORT, scale=1):
    from playwright.sync_api import sync_playwright

    with subprocess.Popen([WARCHEST_EXECUTABLE, "demo", "--no-browser"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = demo.stdout.readline().split()[-1]
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=_CHROMIUM_OFFLINE_FLAGS
                )
                page = browser.new_page(viewport=viewport, device_scale_factor=scale)
                page.goto(url)
                demo_browser = DemoBrowser(page)
                demo_browser.latest_message.wait_for()
                yield demo_browser
        finally:
            demo.terminate()
    assert demo.returncode == 0
