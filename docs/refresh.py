"""Runs the walk-throughs, and rewrites their commands' output and their pictures.

    python docs/refresh.py [PAGE...]

It needs the extra "test" and Chromium. A command that is shown with no output stays so, and output that ends
in [...] keeps its number of lines. Afterwards, read whether the prose still holds.
"""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, expect, sync_playwright

DOCS = Path(__file__).resolve().parent
STEP = re.compile(r"^```(console|python)\n(.*?)^```|^!\[.*?\]\(\.\./images/([\w-]+)\.png\)", re.S | re.M)
CUT = "[...]"
PATIENCE = 120_000  # milliseconds


def rerun(block: str) -> str:
    lines = []
    for command, *shown in map(str.splitlines, re.split(r"^\$ ", block, flags=re.M)[1:]):
        done = subprocess.run(
            command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        if done.returncode > 1:
            sys.exit(f"{command}\n{done.stdout}")
        printed = done.stdout.replace(f"{Path.cwd()}/", "").splitlines()
        printed = [line.rstrip() for line in printed if not re.search(r"\w\.\.\.$|^Compiling kernels", line)]
        if CUT in shown:
            printed = [*printed[: len(shown) - 1], CUT]
        lines += [f"$ {command}", *(printed if shown else [])]
    return "\n".join(lines) + "\n"


@contextmanager
def served(*arguments: str) -> Iterator[str]:
    """The first link that the command prints."""
    command = ["rejoinder", *arguments, "--port", "0"]
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+[\w/-]", line)))
        finally:
            server.terminate()
            server.communicate()


def say(page: Page, *messages: str) -> None:
    for message in messages:
        replies = page.get_by_role("button", name="Why?").count()
        page.get_by_label("Your message").fill(message)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Why?")).to_have_count(replies + 1)


def chat(page: Page) -> bytes:
    with served("serve", "--bot", "shop", "--record", "chats.jsonl") as link:
        page.goto(link)
        for missed in (
            "Do you rent bikes?",
            "Do you rent out bikes?",
            "Can I rent a bike?",
            "Are you hiring?",
        ):
            say(page, missed)
            page.get_by_role("button", name="Start again").click()
        say(page, "Do you rent bikes?", "Can I get my money back?")
        page.get_by_role("button", name="Why?").last.click()
        return page.screenshot()


def review(page: Page) -> bytes:
    with served("review", "--bot", "shop", "chats.jsonl", "--serve") as link:
        page.goto(link)
        expect(page.locator("#items > li")).to_have_count(2)
        expect(page.get_by_text("Answers: ").first).to_be_visible()
        return page.screenshot()


def part_of(page: Page, file: str, first: str, last: str) -> bytes:
    page.goto(Path(file).resolve().as_uri())
    top, end = page.locator(first).first.bounding_box(), page.locator(last).last.bounding_box()
    height = end["y"] + end["height"] - top["y"] + 24
    return page.screenshot(
        full_page=True,
        clip={"x": 0, "y": top["y"] - 12, "width": page.viewport_size["width"], "height": height},
    )


def rating(page: Page, study: str) -> bytes:
    with served("study", "serve", study) as link:
        page.goto(link)
        expect(page.locator("#turns > li").first).to_be_visible()
        return page.screenshot()


# The window's height, and how to take the picture.
PICTURES = {
    "page": (620, chat),
    "review": (740, review),
    "audit": (600, lambda page: part_of(page, "audit.html", "header", "#failures, #reactions")),
    "audit-worst": (600, lambda page: part_of(page, "audit.html", "#worst", "#worst .card >> nth=1")),
    "label": (500, lambda page: rating(page, "labels.sqlite")),
    "rank": (500, lambda page: rating(page, "study.sqlite")),
    "study-report": (600, lambda page: part_of(page, "report.html", "main", "main .card >> nth=1")),
}


def retake(browser: Browser, name: str) -> None:
    height, take = PICTURES[name]
    with browser.new_context(viewport={"width": 1000, "height": height}) as context:
        context.set_default_timeout(PATIENCE)
        picture = Image.open(io.BytesIO(take(context.new_page()))).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(DOCS / "images" / f"{name}.png", optimize=True)


def refresh(path: Path, browser: Browser) -> None:
    def step(found: re.Match[str]) -> str:
        language, code, picture = found.groups()
        if language == "console":
            return f"```console\n{rerun(code)}```"
        if language == "python":
            exec(code, {})
        else:
            retake(browser, picture)
        return found[0]

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(DOCS.parent / "examples", "examples")
        path.write_text(STEP.sub(step, path.read_text()))


if __name__ == "__main__":
    os.environ["COLUMNS"] = "110"
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for each in sys.argv[1:] or sorted((DOCS / "walkthroughs").glob("*.md")):
            refresh(Path(each).resolve(), chromium)
