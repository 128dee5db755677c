"""Scripted accounts that work on a real Label Studio in a real browser."""

import os
from pathlib import Path


class Annotator:
    def __init__(self, browser, invitation, email):
        self.page = page = browser.new_context(viewport={"width": 1360, "height": 800}).new_page()
        page.set_default_timeout(90_000)
        page.route("**/heidi-tips*/**", lambda route: route.abort())  # the server would fetch these from GitHub
        page.route("**/heidi-tips*", lambda route: route.abort())
        page.goto(invitation)
        page.fill("#email", email)
        page.fill("#password", os.urandom(12).hex())
        if page.locator("#how_find_us").count():
            page.select_option("#how_find_us", index=1)
        page.click("button[type=submit]")
        page.wait_for_url(lambda url: "signup" not in url)

    def start(self, project_url):
        self.page.goto(f"{project_url}/data")
        with self.page.expect_response(lambda response: "next_task" in response.url) as served:
            self.page.get_by_role("button", name="Label All Tasks").click()
        self.page.get_by_text("Example.").wait_for()
        self.page.keyboard.press("Escape")
        self.page.get_by_text("Example.").wait_for(state="hidden")
        return self._shown(served.value)

    def submit(self):
        """Returns the next task's data, if there is one."""
        with self.page.expect_response(lambda response: "next_task" in response.url) as served:
            self.page.get_by_role("button", name="Submit").first.click()
        return self._shown(served.value)

    def _shown(self, response):
        if not response.ok:
            return None
        data = response.json()["data"]
        self.page.get_by_text(data["question"]).first.wait_for()
        self.page.wait_for_function("[...document.querySelectorAll('.vqax img')].some(image => image.naturalWidth)")
        self.page.wait_for_timeout(900)  # the canvas is laid out a moment after the image loads
        return data

    def type(self, text):
        self.page.locator("textarea[name=explanation]").fill(text)

    def drag(self, tool, *points):
        """Drag through points, given as shares of the image's sides, with the brush or the tool of that key."""
        if tool:
            self.page.keyboard.press(tool)
        box = self.page.locator(".vqax img").first.bounding_box()
        places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
        self.page.mouse.move(*places[0])
        self.page.mouse.down()
        for place in places[1:]:
            self.page.mouse.move(*place, steps=8)
        self.page.mouse.up()
        self.page.wait_for_timeout(400)

    def screenshot(self, name):
        """Set VQAX_SCREENSHOTS=docs/images to renew the pictures in the docs."""
        if folder := os.environ.get("VQAX_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))
