"""Writes the Markdown report of `./dev gpu`.

The file is rewritten after each part, so that an interrupted run keeps its results so far.
"""

from __future__ import annotations

import re
import textwrap
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tools.shell import StepError, step


def _without_secrets(text: str) -> str:
    """Removes URL credentials, URL queries and the home directory from `text`.

    Users post the report publicly, and it quotes the output of failed tools.
    """
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    text = re.sub(r"(://[^?\s]*)\?\S+", r"\1", text)
    home = str(Path.home()).rstrip("/")
    return re.sub(rf"{re.escape(home)}(?![\w-])", "~", text) if home else text


@dataclass
class Part:
    """Part stores the results of one group of checks, which is one section of the report."""

    name: str
    rows: list[tuple[str, str, str]] = field(default_factory=list)  # outcome, claim, evidence
    seconds: float = 0

    def check(self, claim: str, holds: object, evidence: str = "") -> None:
        """Records whether `claim` holds. The report shows `evidence` only if it does not."""
        self.rows.append(("passed", claim, "") if holds else ("FAILED", claim, evidence))

    def same(self, claim: str, actual: object, expected: object) -> None:
        self.check(claim, actual == expected, f"actual:   {actual}\nexpected: {expected}")

    def not_run(self, what: str, why: str = "there is no GPU") -> None:
        self.rows.append(("not run", f"{what}: {why}", ""))

    def note(self, title: str, text: str) -> None:
        self.rows.append(("seen", title, text))

    def markdown(self) -> str:
        lines = [f"## {self.name} ({self.seconds:.0f} s)", ""]
        for outcome, claim, evidence in self.rows:
            lines.append(f"- **{outcome}** {claim}")
            if evidence.strip():
                lines += ["", textwrap.indent(evidence.strip("\n")[-12000:], " " * 6), ""]
        return _without_secrets("\n".join(lines))


class Report:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._parts: list[Part] = []
        self._lock = threading.Lock()
        self._start = time.monotonic()
        self._write()

    def count(self, outcome: str) -> int:
        return sum(row[0] == outcome for part in self._parts for row in part.rows)

    def headline(self) -> str:
        counts = (f"{self.count(one)} {one.lower()}" for one in ("passed", "FAILED", "not run"))
        return f"{', '.join(counts)}, in {time.monotonic() - self._start:.0f} s."

    def attempt(self, name: str, work: Callable[..., None], *arguments: object) -> bool:
        """Runs `work(part, *arguments)` as a new part. Returns whether it raised no exception."""
        step(f"Starting: {name}")
        part, start, failure = Part(name), time.monotonic(), ""
        try:
            work(part, *arguments)
        except StepError as error:
            failure = str(error)
        # Any exception is caught, because GPU time is too scarce to lose the other parts.
        except Exception:
            failure = traceback.format_exc()
        if failure:
            part.check("this part runs to its end", False, failure)
        part.seconds = time.monotonic() - start
        with self._lock:
            print(f"\n{part.markdown()}", flush=True)
            self._parts.append(part)
            self._write()
        return not failure

    def _write(self) -> None:
        parts = ["# TorchArchGuard on a GPU", self.headline(), *map(Part.markdown, self._parts)]
        try:
            self._path.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
        except OSError as error:
            fix = "Fix: name another file with --report."
            raise StepError(f"{self._path} cannot be written: {error.strerror}.\n{fix}") from error
