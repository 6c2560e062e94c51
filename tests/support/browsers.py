"""A real browser, which contacts nothing but what a test serves."""

import contextlib
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextlib.contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("The pages' tests need chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


_OUT_OF_VIEW = """selectors => selectors.flatMap(selector => [...document.querySelectorAll(selector)].filter(own => {
  const box = [...own.getClientRects()].at(-1);
  if (!box || box.width < 4 || box.height < 4) return true;
  const points = [[box.left + box.width / 2, box.top + 2], [box.left + box.width / 2, box.bottom - 2],
                  [box.left + 2, box.top + box.height / 2], [box.right - 2, box.top + box.height / 2]];
  return !points.every(point => own.contains(document.elementFromPoint(...point)));
}).map(own => `${selector}: ${own.ariaLabel ?? own.textContent}`))"""


def out_of_view(page, *selectors):
    """The elements of which an edge is outside the window, scrolled away or covered. Of text, the last line counts."""
    return page.evaluate(_OUT_OF_VIEW, selectors)
