"""This file tests that ccache is hit across build directories. The matrix tests sccache."""

import re
import shutil

import pytest
from compiler_caches import BUILDERS, build_afresh
from harness import run

pytestmark = [pytest.mark.compiler, pytest.mark.torch]


@pytest.mark.installer
@pytest.mark.skipif(not shutil.which("ccache"), reason="ccache is not installed")
@pytest.mark.parametrize("builder", BUILDERS)
def test_a_build_in_another_directory_hits(builder, tmp_path):
    log = tmp_path / "log"
    env = {"CCACHE_DIR": str(tmp_path / "ccache")}
    build_afresh(builder, tmp_path / "one", "ccache", env)
    build_afresh(builder, tmp_path / "other", "ccache", {**env, "CCACHE_STATSLOG": str(log)})
    results = dict(re.findall(r"(?m)^# .*?([^/\n]+)\n((?:\w+\n)+)", log.read_text()))
    for source in ("host.cpp", "kernel.cu"):
        assert "_cache_hit" in results[source], run("ccache", "-sv", env=env).stdout
