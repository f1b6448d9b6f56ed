"""docs/troubleshooting.md quotes only messages that we print, or that `doctor` recognises."""

import json
import re

import pytest
from harness import ROOT

FOREIGN = "From CUDA, torch, nvcc and the loader"
SOURCES = [
    "src/**/*.cpp",
    "src/python/**/*.py",
    "cmake/**/*.cmake",
    "tests/unit/runtime/message_test.cpp",  # the headlines, which message.cpp assembles from pieces
]


def quoted_messages():
    """{heading: each code span in the first column of its table}"""
    page = (ROOT / "docs/troubleshooting.md").read_text("utf-8")
    messages = {}
    for section in page.split("\n## ")[1:]:
        cells = re.findall(r"(?m)^\|([^|]*)\|", section)
        messages[section.splitlines()[0]] = re.findall(r"`([^`]+)`", " ".join(cells))
    return messages


MESSAGES = quoted_messages()
OURS = [message for heading in MESSAGES if heading != FOREIGN for message in MESSAGES[heading]]


@pytest.fixture(scope="module")
def sources():
    """Without comment lines, and with neighbouring string literals joined."""
    paths = [path for pattern in SOURCES for path in ROOT.glob(pattern)]
    text = "\n".join(path.read_text("utf-8") for path in paths)
    return re.sub(r'",?\s+"', "", re.sub(r"(?m)^\s*(//|#).*", "", text))


def test_every_section_quotes_messages():
    assert OURS
    assert [heading for heading in MESSAGES if not MESSAGES[heading]] == []


def test_our_messages_are_in_the_sources(sources):
    assert [message for message in OURS if message not in sources] == []


def test_doctor_recognises_the_foreign_messages(env):
    def recognised(message):
        return json.loads(env.doctor("--json", "--error", message).stdout)["recognised"]

    assert not recognised("KeyError: 1")
    assert [message for message in MESSAGES[FOREIGN] if not recognised(message)] == []
