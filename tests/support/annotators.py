"""Scripted accounts that work on a real Label Studio in a real browser."""

import os
from pathlib import Path


class Annotator:
    """One account, signed up by the invitation link, in a browser window of its own."""

    def __init__(self, browser, invitation, email):
        page = browser.new_context(viewport={"width": 1360, "height": 800}).new_page()
        page.set_default_timeout(90_000)
        for tips in ("**/heidi-tips*/**", "**/heidi-tips*"):  # the server would fetch these from GitHub
            page.route(tips, lambda route: route.abort())
        page.goto(invitation)
        page.fill("#email", email)
        page.fill("#password", os.urandom(12).hex())
        if page.locator("#how_find_us").count():
            page.select_option("#how_find_us", index=1)
        page.click("button[type=submit]")
        page.wait_for_url(lambda url: "signup" not in url)
        self.page = page

    def tasks(self, project_url):
        """Yield each task's data while it is on the screen, and submit it afterwards."""
        task = self.start(project_url)
        while task:
            yield task
            task = self.submit()

    def start(self, project_url):
        """Open the project and close its instructions. Returns the first task's data."""
        self.page.goto(f"{project_url}/data")
        response = self._press_for_next_task("Label All Tasks")
        self.page.get_by_text("Example.").wait_for()
        self.page.keyboard.press("Escape")
        self.page.get_by_text("Example.").wait_for(state="hidden")
        return self._wait_for_task(response)

    def submit(self):
        """Returns the next task's data, if there is one."""
        return self._wait_for_task(self._press_for_next_task("Submit"))

    def type(self, text):
        self.page.locator("textarea[name=explanation]").fill(text)

    def choose(self, label):
        self.page.get_by_text(label).click()

    def drag(self, *points, tool_key=None):
        """Drag through points, given as shares of the image's sides, with the brush or the tool of that key."""
        if tool_key:
            self.page.keyboard.press(tool_key)
        box = self.page.locator(".vqax img").first.bounding_box()
        start, *rest = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
        self.page.mouse.move(*start)
        self.page.mouse.down()
        for place in rest:
            self.page.mouse.move(*place, steps=8)
        self.page.mouse.up()
        self.page.wait_for_timeout(400)

    def screenshot(self, name):
        """Set VQAX_SCREENSHOTS=docs/images to renew the pictures in the docs."""
        folder = os.environ.get("VQAX_SCREENSHOTS")
        if folder:
            self.page.screenshot(path=Path(folder, f"{name}.png"))

    def _press_for_next_task(self, button):
        with self.page.expect_response(lambda response: "next_task" in response.url) as awaited:
            self.page.get_by_role("button", name=button).first.click()
        return awaited.value

    def _wait_for_task(self, response):
        if not response.ok:
            return None
        data = response.json()["data"]
        self.page.get_by_text(data["question"]).first.wait_for()
        self.page.wait_for_function("[...document.querySelectorAll('.vqax img')].some(image => image.naturalWidth)")
        self.page.wait_for_timeout(900)  # the canvas is laid out a moment after the image loads
        return data
