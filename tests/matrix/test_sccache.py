import json
import os

import pytest
from compiler_caches import BUILDERS, build_afresh
from harness import run

from tools import toolchains


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_build_in_another_folder_hits(builder, tmp_path):
    sccache = toolchains.conda("sccache", "sccache") / "bin/sccache"
    env = {"SCCACHE_DIR": str(tmp_path / "sccache"), "SCCACHE_SERVER_UDS": f"\\x00{os.getpid()}"}
    env["PATH"] = f"{sccache.parent}{os.pathsep}{os.environ['PATH']}"
    # Left to itself, torch's builder takes ccache where both are installed.
    named = {"CXX": "sccache c++", "PYTORCH_NVCC": "sccache nvcc", "TORCH_NO_COMPILER_WRAPPER": "1"}
    env.update(named if builder == "pip" else {})
    try:
        build_afresh(builder, tmp_path / "one", sccache, env)
        run(sccache, "--zero-stats", env=env, check=True)
        build_afresh(builder, tmp_path / "other", sccache, env)
        stats = json.loads(run(sccache, "--show-stats", "--stats-format=json", env=env).stdout)
    finally:
        run(sccache, "--stop-server", env=env)
    assert {"C/C++", "CUDA"} <= set(stats["stats"]["cache_hits"]["counts"])
    assert not [kind for kind in stats["stats"]["cache_misses"]["counts"] if kind != "C/C++"]
