import pytest

from support.browsers import chromium
from support.tables import pages_of


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_page(browser):
    with pages_of(browser) as opened:
        yield opened
