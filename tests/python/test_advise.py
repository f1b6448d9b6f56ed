"""What `advise` prints. tests/unit/doctor sweeps its rules over every GPU and driver."""

import json
import sys

import pytest
from harness import cli, cli_json, fake_driver, statuses


def advise(*arguments, env=None):
    return cli_json("advise", "--python", sys.executable, *arguments, env=env)


@pytest.mark.parametrize("gpu", ["3.5", "GT 730"])
@pytest.mark.parametrize("driver", ["472.12", "11.4"])
def test_a_gt_730(gpu, driver):
    advice = advise("--gpu", gpu, "--driver", driver)
    assert advice["choices"]
    for choice in advice["choices"]:
        assert choice["archs"].startswith("3.5")
        assert choice["evidence"] == "binary"
        assert float(choice["cuda"]) < 12
        assert statuses("--archs", choice["archs"], "--gpu", "3.5") == ["native"]
    assert "cuDNN" not in " ".join(advice["choices"][0]["notes"])
    assert advice["choices"][0]["toolkit"] == "install CUDA 11.8 with g++ 11 or older"
    assert any("only the CPU" in note for note in advice["notes"]) == (gpu == "GT 730")


def test_a_v100_under_a_cuda_13_driver():
    choices = advise(env=fake_driver("Tesla V100:7.0", driver="580.95.05", cuda="13.0"))["choices"]
    assert {choice["cuda"][:2] for choice in choices} == {"11", "12"}
    assert choices[0]["command"].endswith(
        " torch==2.14.1+cu126 torchvision==0.29.1+cu126 torchaudio==2.11.0+cu126"
        " --index-url https://download.pytorch.org/whl/cu126"
    )


def test_the_row_for_the_installed_torch_is_true():
    best = advise("--gpu", "8.6")["choices"][0]
    report = cli("doctor", "--python", sys.executable).stdout
    assert (
        f"libtorch {best['torch']}+cu{best['cuda'].replace('.', '')} has {best['archs']}\n"
        in report
    )


def test_only_the_cpu():
    done = cli("advise", "--gpu", "2.1")
    assert done.returncode == 1
    assert "only the CPU remains" in done.stdout
    assert "install" not in done.stdout


def test_a_source_build():
    done = cli("advise", "--gpu", "3.0", "--driver", "470.256.02")
    assert "install CUDA 10.2 with g++ 8 or older, then:\n  git clone" in done.stdout
    assert "\n  TORCH_CUDA_ARCH_LIST=3.0 python -m pip install" in done.stdout


def test_no_gpu_and_no_python():
    done = cli("advise", "--json", env={**fake_driver(), "PATH": "/nowhere"})
    advice = json.loads(done.stdout)
    assert (done.returncode, advice["notes"][0][:17]) == (0, "No GPU is visible")
    assert advice["choices"][0]["command"].startswith("python -m pip install torch==")


@pytest.mark.parametrize("option", ["--gpu", "--driver", "--machine", "--python"])
def test_bad_input(option):
    done = cli("advise", option, "bogus")
    assert done.returncode == 2
    assert "bogus" in done.stderr
    assert "\nFix: " in done.stderr
