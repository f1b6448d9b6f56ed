"""This file tests that sccache is hit across build directories."""

import json
import os
from pathlib import Path

import pytest
from compiler_caches import BUILDERS, build_afresh
from harness import WHEEL_TOOLKIT, run

from tools import toolchains


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_build_in_another_directory_hits(builder, tmp_path):
    sccache = toolchains.conda("sccache", "sccache") / "bin/sccache"
    env = {"SCCACHE_DIR": str(tmp_path / "sccache"), "SCCACHE_SERVER_UDS": f"\\x00{os.getpid()}"}
    env["TORCH_ARCH_GUARD_CACHE"] = str(tmp_path / "cache")
    # Where both are installed, torch's builder takes ccache.
    path = tmp_path / "bin"
    path.mkdir()
    for directory in [sccache.parent, *map(Path, os.get_exec_path())]:
        for program in directory.glob("*"):
            if program.name != "ccache" and not (path / program.name).is_symlink():
                (path / program.name).symlink_to(program)
    env.update(PATH=str(path), CUDA_HOME=str(WHEEL_TOOLKIT), CMAKE_CXX_COMPILER_LAUNCHER="")
    try:
        build_afresh(builder, tmp_path / "one", sccache, env)
        run(sccache, "--zero-stats", env=env, check=True)
        build_afresh(builder, tmp_path / "other", sccache, env)
        stats = json.loads(run(sccache, "--show-stats", "--stats-format=json", env=env).stdout)
    finally:
        run(sccache, "--stop-server", env=env)
    assert {"C/C++", "CUDA"} <= set(stats["stats"]["cache_hits"]["counts"])
    assert not [kind for kind in stats["stats"]["cache_misses"]["counts"] if kind != "C/C++"]
