"""This module extracts the code blocks from the manual's pages, so that tests can run them."""

import re
import shutil
import textwrap

from harness import ROOT


def blocks(page, language, section=""):
    text = (ROOT / page).read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].partition("\n## ")[0]
    return [
        textwrap.dedent(one) for one in re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", text)
    ]


def commands(page, section=""):
    return [line for text in blocks(page, "sh", section) for line in text.splitlines()]


def old_project(directory):
    """Copies examples/old_style, the third-party project that the how-to guides assume."""
    built = shutil.ignore_patterns("build", "*.egg-info", "*.so")
    return shutil.copytree(ROOT / "examples/old_style", directory, ignore=built)
