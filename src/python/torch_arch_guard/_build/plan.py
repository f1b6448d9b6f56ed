"""Describes one module to the helper, and holds the recipe that comes back."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import hashlib
import os
import sys
import sysconfig
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Sequence, Union

from .helper import Detection, from_reply, sources_directory
from .._program import ArchGuardError, several
from .._session import note

Source = Union[str, "os.PathLike[str]"]
IS_FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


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


def is_sycl(source: Source) -> bool:
    return Path(source).suffix == ".sycl"


def _spec(value: object) -> str:
    return " ".join(str(word) for word in several(value) if word is not None)


@dataclasses.dataclass(frozen=True)
class Group:
    name: str  #: may be empty
    sources: list[str]
    archs: str


class Legacy(enum.Enum):
    """Which sources get stand-ins for what torch has removed."""

    NONE = enum.auto()
    ALL = enum.auto()
    IF_NEEDED = enum.auto()


@dataclasses.dataclass(frozen=True)
class Options:
    """What the project asks for."""

    archs: str = ""
    min_arch: str = ""
    policy: str = ""
    groups: Sequence[Group] = ()
    legacy: Legacy = Legacy.NONE
    stable_abi: str = ""  #: "default", or the oldest torch
    # What has been seen of the rest of the project. src/helper/configure/request.hpp describes them.
    is_fallback: bool = False
    steers_nvcc: bool = False
    has_siblings: bool = False

    def with_groups(self, sources: Iterable[Source]) -> list[str]:
        """These sources and those of the groups, each once."""
        every = [*sources, *(source for group in self.groups for source in group.sources)]
        return list({os.path.abspath(source): os.fspath(source) for source in every}.values())


def read_options(
    module: str,
    archs: object,
    min_arch: object,
    policy: object,
    source_archs: Groups | None,
    legacy: bool,
    stable_abi: object,
) -> Options:
    entries: Any = source_archs.items() if isinstance(source_archs, Mapping) else source_archs
    if entries and isinstance(entries, (SourceArchs, str)):
        entries = [entries]
    groups: list[Group] = []
    for entry in entries or ():
        if not isinstance(entry, tuple) or len(entry) not in (2, 3) or not all(entry[:2]):
            raise ArchGuardError(
                f"TorchArchGuard: {module}: source_archs has {entry!r}.\n"
                'Fix: give sources and their archs, as in {"wgmma.cu": "9.0a"}.'
            )
        given = SourceArchs(*entry)
        groups.append(Group(given.name, list(map(str, several(given.sources))), _spec(given.archs)))
    return Options(
        _spec(archs),
        _spec(min_arch),
        _spec(policy),
        tuple(groups),
        Legacy.ALL if legacy else Legacy.NONE,
        "default" if stable_abi is True else str(stable_abi or ""),
    )


@dataclasses.dataclass(frozen=True)
class BuildSettings:
    """src/helper/configure/build_settings.hpp describes the fields."""

    manifest: str  #: JSON; empty with a ROCm torch, for which nothing is planned
    sources: dict[str, list[str]]  #: those that are built, each with its own flags
    definitions: list[str]
    limited_api: str
    hook_definitions: list[str]
    cuda_flags: list[str]
    device_link_flags: list[str]
    generated: list[str]
    summary: str
    warning: str
    if_compiling_fails: str

    def warn(self) -> None:
        if self.warning:
            print(f"TorchArchGuard: warning: {self.warning}", file=sys.stderr, flush=True)

    @contextlib.contextmanager
    def explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            if self.if_compiling_fails:
                print(f"TorchArchGuard: {self.if_compiling_fails}", file=sys.stderr)
                note("notice", self.if_compiling_fails)
            raise


def plan_module(
    found: Detection,
    module: str,
    options: Options,
    sources: Iterable[Source],
    *,
    title: str = "",
    directory: Path | None = None,
    is_module: bool = False,
    nvcc_flags: Sequence[str] = (),
    dlink_flags: Sequence[str] = (),
    links: Iterable[str] = (),
    may_become_wheel: bool = False,
    own_settings: Iterable[object] = (),
    wheels_python: str = "",
) -> BuildSettings:
    """Generated sources go to `directory`, if there is one. `links` holds the linker's arguments.

    src/helper/configure/request.hpp describes the rest.
    """
    every = options.with_groups(sources)
    request: list[tuple[str, object]] = [
        ("kind", "module" if is_module else "binary"),
        ("title", title),
        ("directory", directory),
        ("templates", sources_directory() / "runtime/hook"),
        ("archs", options.archs),
        ("min_arch", options.min_arch),
        ("policy", options.policy),
        ("stable_abi", options.stable_abi),
        ("wheels_python", wheels_python),
        ("free_threaded", IS_FREE_THREADED),
        *(("own_setting", one) for one in own_settings),
        ("is_fallback", options.is_fallback),
        ("steers_nvcc", options.steers_nvcc),
        ("has_siblings", options.has_siblings),
        ("relocatable", bool(dlink_flags)),
        ("may_become_wheel", may_become_wheel),
        *(("cuda_source" if is_cuda(one) else "source", os.path.abspath(one)) for one in every),
        *(("nvcc_flag", flag) for flag in nvcc_flags),
        *(("device_link_flag", flag) for flag in dlink_flags),
        *(("link", word) for word in links),
    ]
    for group in options.groups:
        request += [("group", group.name), ("group_archs", group.archs)]
        request += [("group_source", os.path.abspath(one)) for one in group.sources]
    reply = found.plan(module, request)
    reply["sources"] = {
        one: how["flags"] for one, how in zip(every, reply["sources"]) if how["built"]
    }
    reply["definitions"] += reply["public_definitions"]
    lines = [f"TorchArchGuard: {module}", reply["setting"], reply["summary"]]
    settings: BuildSettings = from_reply(BuildSettings, {**reply, "summary": "\n".join(filter(None, lines))})
    return settings
