"""These tests run docs/how-to/old-gpus.md as written, in an empty home under an old driver."""

import os
import shutil

import pytest
from harness import CLI, fake_driver, run
from manual import commands, old_project
from users import summary

# What apt installs goes to overlays that only this shell sees.
PRIVATE_SYSTEM = """
for directory in usr etc var; do
  mkdir -p ~/overlay/$directory ~/overlay/$directory.work
  options=lowerdir=/$directory,upperdir=$HOME/overlay/$directory,workdir=$HOME/overlay/$directory.work
  mount -t overlay overlay -o $options /$directory
done
mount -t tmpfs none /usr/local/include  # where a newer toolkit may have put its headers
sudo() { "$@"; }
sed -i 's/^Components: main$/& contrib non-free non-free-firmware/' /etc/apt/sources.list.d/debian.*
apt-get update -qq || true
"""


def follow(section, home, machine, *start):
    (home / "bin").mkdir()
    for program in (CLI, shutil.which("micromamba"), shutil.which("python3")):
        (home / "bin" / os.path.basename(program)).symlink_to(program)
    lines = commands("docs/how-to/old-gpus.md", section)
    script = "\n".join(["set -e", PRIVATE_SYSTEM if start else "", *lines])
    env = {
        **machine,
        "HOME": str(home),
        "PATH": f"{home}/bin:/usr/bin:/bin:/usr/sbin:/sbin",
        "MAMBA_ROOT_PREFIX": str(home / "mamba"),
        "PIP_NO_COMPILE": "0",  # To pip, even 0 turns bytecode compilation off.
        "PIP_NO_CACHE_DIR": "1",
        "DEBIAN_FRONTEND": "noninteractive",
        "CUDA_HOME": "",
    }
    project = old_project(home / "project")
    done = run(*start, "bash", "-c", script, env=env, cwd=project, check=True, timeout=3600)
    print(summary(done))
    assert "[6.0, 16.0]" in done.stdout
    return summary(done)


@pytest.mark.skipif(os.geteuid() != 0, reason="apt and overlays need root")
def test_a_gt_730(tmp_path):
    machine = fake_driver("GeForce GT 730:3.5", driver="470.256.02", cuda="11.4")
    output = follow("GT 730", tmp_path, machine, "unshare", "--mount")
    assert "box_area._C: 3.5+PTX, runs on GeForce GT 730" in output


def test_a_gtx_1080(tmp_path):
    machine = fake_driver("GeForce GTX 1080:6.1", driver="580.95.05", cuda="13.0")
    output = follow("GTX 1080", tmp_path, machine)
    assert "box_area._C: 6.1+PTX, runs on GeForce GTX 1080" in output
