"""These tests check the messages that docs/troubleshooting.md quotes.

Each must be one that the product prints, or a third-party message that `doctor` recognises.
"""

import json
import re

import pytest
from harness import ROOT

THIRD_PARTY = "From CUDA, torch, nvcc and the loader"
SOURCES = [
    "src/**/*.cpp",
    "src/python/**/*.py",
    "cmake/**/*.cmake",
    "tests/unit/runtime/message_test.cpp",  # It has the headlines that message.cpp assembles.
]


def quoted_messages():
    """Returns {heading: the code spans in the first column of the table under it}."""
    page = (ROOT / "docs/troubleshooting.md").read_text("utf-8")
    messages = {}
    for section in page.split("\n## ")[1:]:
        cells = re.findall(r"(?m)^\|([^|]*)\|", section)
        messages[section.splitlines()[0]] = re.findall(r"`([^`]+)`", " ".join(cells))
    return messages


MESSAGES = quoted_messages()
PRODUCT_MESSAGES = [
    message for heading in MESSAGES if heading != THIRD_PARTY for message in MESSAGES[heading]
]


@pytest.fixture(scope="module")
def sources():
    """Returns the text of the sources, without comment lines and with adjacent literals joined."""
    paths = [path for pattern in SOURCES for path in ROOT.glob(pattern)]
    text = "\n".join(path.read_text("utf-8") for path in paths)
    return re.sub(r'",?\s+"', "", re.sub(r"(?m)^\s*(//|#).*", "", text))


def test_every_section_quotes_messages():
    assert PRODUCT_MESSAGES
    assert [heading for heading in MESSAGES if not MESSAGES[heading]] == []


def test_the_products_messages_are_in_the_sources(sources):
    assert [message for message in PRODUCT_MESSAGES if message not in sources] == []


def test_doctor_recognises_the_third_party_messages(env):
    def recognised(message):
        return json.loads(env.doctor("--json", "--error", message).stdout)["recognised"]

    assert not recognised("KeyError: 1")
    assert [message for message in MESSAGES[THIRD_PARTY] if not recognised(message)] == []
