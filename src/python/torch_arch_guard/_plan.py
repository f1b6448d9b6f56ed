"""One module's plan, as the flags and sources that torch's builder takes."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import os
import re
import sys
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Sequence, Union

from ._helper import Survey
from ._program import ArchGuardError, several

Source = Union[str, "os.PathLike[str]"]


class SourceArchs(NamedTuple):
    """Sources that support only some GPUs. The group is named after its first file by default."""

    sources: Source | Sequence[Source]
    archs: str | Sequence[str]
    name: str = ""


Groups = Union[Mapping[Any, Any], Iterable[SourceArchs]]


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def is_cuda(source: Source) -> bool:
    return Path(source).suffix in (".cu", ".cuh")


def _spec(value: object) -> str:
    return " ".join(str(word) for word in several(value) if word is not None)


@dataclasses.dataclass(frozen=True)
class Group:
    name: str
    sources: list[str]
    archs: str


@dataclasses.dataclass(frozen=True)
class Options:
    """What the project asks for."""

    archs: str = ""
    min_arch: str = ""
    policy: str = ""
    groups: Sequence[Group] = ()

    def ungrouped(self, sources: Iterable[Source]) -> list[str]:
        grouped = {os.path.abspath(source) for group in self.groups for source in group.sources}
        return [os.fspath(source) for source in sources if os.path.abspath(source) not in grouped]


def read_options(
    module: str, archs: object, min_arch: object, policy: object, source_archs: Groups | None
) -> Options:
    def refuse(problem: str, fix: str) -> ArchGuardError:
        return ArchGuardError(f"TorchArchGuard: {module}: {problem}.\nFix: {fix}.")

    entries: Any = source_archs.items() if isinstance(source_archs, Mapping) else source_archs
    if entries and isinstance(entries, (SourceArchs, str)):
        entries = [entries]
    groups: list[Group] = []
    for entry in entries or ():
        if not isinstance(entry, tuple) or len(entry) not in (2, 3) or not all(entry[:2]):
            example = 'give sources and their archs, as in {"wgmma.cu": "9.0a"}'
            raise refuse(f"source_archs has {entry!r}", example)
        given = SourceArchs(*entry)
        sources = [str(source) for source in several(given.sources)]
        name = given.name or re.sub(r"[^A-Za-z0-9]", "_", Path(sources[0]).name.partition(".")[0])
        if not re.fullmatch(r"[A-Za-z0-9_]+", name):
            raise refuse(f"a group's name is {name!r}", "use only letters, digits and underscores")
        if any(group.name == name for group in groups):
            fix = "give one a name: SourceArchs(sources, archs, name)"
            raise refuse(f"two source groups are called {name!r}", fix)
        taken = set(sources) - set(Options(groups=groups).ungrouped(sources))
        if taken:
            raise refuse(f"{min(taken)} is in two groups", "list all of its archs in one")
        groups.append(Group(name, sources, _spec(given.archs)))
    return Options(_spec(archs), _spec(min_arch), _spec(policy), groups)


@dataclasses.dataclass(frozen=True)
class Plan:
    manifest: str  #: JSON; empty with a ROCm torch, for which nothing is planned
    manifest_literal: str
    summary: str
    definitions: list[str]  #: NAME=VALUE, for every source
    nvcc_flags: list[str]  #: for every CUDA source: the project's, less those that choose archs
    dlink_flags: list[str]
    arch_flags: list[str]  #: for the sources of no group
    groups: list[tuple[Group, list[str]]]  #: those that are built, with their arch flags
    if_compiling_fails: str = ""

    @contextlib.contextmanager
    def explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            if self.if_compiling_fails:
                print(f"TorchArchGuard: {self.if_compiling_fails}", file=sys.stderr)
            raise


def make_plan(
    found: Survey,
    module: str,
    options: Options,
    sources: Iterable[Source],
    *,
    nvcc_flags: Sequence[str],
    dlink_flags: Sequence[str] = (),
    links: Iterable[str] = (),
    may_become_wheel: bool = False,
) -> Plan:
    """`links` holds the linker's arguments, apart from torch's own libraries."""
    if found.rocm:
        summary = "TorchArchGuard: this torch is built for ROCm, so nothing is planned or guarded"
        every: list[tuple[Group, list[str]]] = [(group, []) for group in options.groups]
        return Plan("", "", summary, [], list(nvcc_flags), list(dlink_flags), [], every)

    words = [f"project_ARCHS={options.archs}", f"MIN_ARCH={options.min_arch}"]
    words.append(f"POLICY={options.policy}")
    words += [f"group={group.name}|{group.archs}" for group in options.groups]
    words += [f"nvcc_flag={flag}" for flag in nvcc_flags]
    words += [f"dlink_flag={flag}" for flag in dlink_flags]
    words += [f"link={item}" for item in links]
    switches = {
        "has_cuda": any(map(is_cuda, options.ungrouped(sources))),
        "relocatable": bool(dlink_flags),
        "may_become_wheel": may_become_wheel,
    }
    reply = found.plan(module, words + [f"{key}=1" for key, on in switches.items() if on])

    groups = [(group, reply[f"group_flags_{group.name}"]) for group in options.groups]
    groups = [(group, flags) for group, flags in groups if flags]
    # Package managers keep files' old dates, so a new nvcc or torch must show on the command line.
    definitions = [f"TORCH_ARCH_GUARD_TOOLCHAIN=0x{digest(reply.get('fingerprint'))}"]
    definitions += [f"TORCH_ARCH_GUARD_HAS_{group.name.upper()}=1" for group, _ in groups]
    host_is_named = any(flag.startswith(("-ccbin", "--compiler-bindir")) for flag in nvcc_flags)
    common = reply.get("other_flags", [])
    common += ["-ccbin", found.host] if found.host and not host_is_named else []
    lines = [f"TorchArchGuard: {module}", reply.get("setting"), reply["summary"]]
    return Plan(
        manifest=reply["manifest"],
        manifest_literal=reply["manifest_literal"],
        summary="\n".join(filter(None, lines)),
        definitions=definitions,
        nvcc_flags=reply.get("own_flags", []) + common,
        dlink_flags=reply.get("own_dlink_flags", []) + common + reply.get("link_flags", []),
        arch_flags=reply.get("flags", []),
        groups=groups,
        if_compiling_fails=reply.get("if_compiling_fails", ""),
    )
