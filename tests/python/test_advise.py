"""These tests cover what `advise` prints.

tests/unit/cli/advice checks its rules for every GPU and driver.
"""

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
    best = advice["choices"][0]
    assert statuses("--archs", best["cudnn_archs"], "--gpu", "3.5") == ["native"]
    assert best["command"].startswith("CONDA_OVERRIDE_CUDA=11.2 ")
    assert best["command"].endswith(f" cudatoolkit=11.2 cudnn={best['cudnn']}")
    assert best["toolkit"] == "install CUDA 11.3 with g++ 10 or older"  # conda has none older.
    assert len(advice["choices"]) > 1
    for choice in advice["choices"][1:]:
        has_code = statuses("--archs", choice["cudnn_archs"], "--gpu", "3.5") == ["native"]
        assert has_code != any("cuDNN has no code" in note for note in choice["notes"])
    assert any("only the CPU" in note for note in advice["notes"]) == (gpu == "GT 730")


def test_a_v100_under_a_cuda_13_driver():
    choices = advise(env=fake_driver("Tesla V100:7.0", driver="580.95.05", cuda="13.0"))["choices"]
    assert {choice["cuda"][:2] for choice in choices} == {"11", "12"}
    assert choices[0]["command"].endswith(" torch==2.10.0 torchvision==0.25.0 torchaudio==2.10.0")
    assert choices[1]["command"].endswith(
        " torch==2.14.1+cu126 torchvision==0.29.1+cu126 torchaudio==2.11.0+cu126"
        " --index-url https://download.pytorch.org/whl/cu126"
    )


@pytest.mark.compiler
@pytest.mark.torch
def test_the_row_for_the_installed_torch_is_true():
    best = advise("--gpu", "8.6")["choices"][0]
    report = cli("doctor", "--python", sys.executable).stdout
    assert (
        f"libtorch {best['torch']}+cu{best['cuda'].replace('.', '')} has {best['archs']}\n"
        in report
    )


def test_a_fermi_gpu_leaves_only_the_cpu():
    done = cli("advise", "--gpu", "2.1")
    assert done.returncode == 1
    assert "only the CPU remains" in done.stdout
    assert "install" not in done.stdout


def test_a_source_build():
    done = cli("advise", "--gpu", "3.0", "--driver", "470.256.02")
    assert "install CUDA 10.2 with g++ 8 or older, then:\n  git clone" in done.stdout
    assert "\n  TORCH_CUDA_ARCH_LIST=3.0 " in done.stdout


def test_no_gpu_and_no_python():
    done = cli("advise", "--json", env={**fake_driver(), "PATH": "/nowhere"})
    advice = json.loads(done.stdout)
    assert (done.returncode, advice["notes"][0][:17]) == (0, "No GPU is visible")
    assert advice["choices"][0]["command"].startswith("python -m pip install torch==")


def first(*arguments):
    return cli_json("advise", *arguments)["choices"][0]


def test_a_gt_730_on_windows():
    best = first("--gpu", "GT 730", "--os", "Windows", "--python-version", "3.12")
    assert (best["torch"], best["python"], best["evidence"]) == ("1.2.0", "3.7", "build scripts")
    assert best["command"] == (
        'set "CONDA_OVERRIDE_CUDA=10.0" && conda create -n torch-1.2.0 -c pytorch python=3.7 '
        'pytorch=1.2.0 torchvision=0.4.0 cudatoolkit=10.0 "numpy<2" "pillow<7" "mkl<2024.1"'
    )
    assert best["toolkit"] == "install CUDA 10.0 with Visual Studio 2017"
    text = cli("advise", "--gpu", "3.5", "--os", "windows").stdout
    assert "PowerShell:  $env:" in text
    assert "the command has not been run" in text


@pytest.mark.parametrize(
    ("gpu", "driver", "cuda"),
    [("GH200", "580", "13.2"), ("GB200", "570", "12.8"), ("GH200", "535", "12.6")],
)
def test_arm_servers(gpu, driver, cuda):
    best = first("--gpu", gpu, "--driver", driver, "--cpu", "arm64", "--python-version", "3.12")
    assert (best["cpu"], best["cuda"]) == ("aarch64", cuda)
    assert best["command"].startswith("python3.12 -m pip install torch==")
    assert ("--index-url" in best["command"]) == (cuda != "13.2")


@pytest.mark.parametrize(
    ("options", "jetpack", "cuda", "python"),
    [
        (["Jetson Nano"], "4.6", "10.2", "3.6"),
        (["TX2", "--driver", "535"], "4.6", "10.2", "3.6"),
        (["Xavier NX"], "5.1", "11.4", "3.8"),
        (["Xavier NX", "--driver", "10.2"], "4.6", "10.2", "3.6"),
        (["Orin Nano"], "6.1 or 6.2", "12.6", "3.10"),
        (["Orin", "--driver", "12.2"], "6.0", "12.2", "3.10"),
        (["Orin", "--driver", "11.4"], "5.1", "11.4", "3.8"),
        (["Orin", "--driver", "13.2"], None, "13.2", None),
        (["Thor"], None, "13.2", None),
    ],
)
def test_jetsons(options, jetpack, cuda, python):
    advice = cli_json("advise", "--cpu", "aarch64", "--gpu", *options, env={"PATH": "/nowhere"})
    best = advice["choices"][0]
    assert (best["jetpack"], best["cuda"], best["python"]) == (jetpack, cuda, python)
    assert "12.9" not in json.dumps(advice)


def test_nothing_sends_a_jetson_nano_beyond_its_jetpack():
    assert "install CUDA 10.2" in cli("flags", "--arch", "5.3").stderr
    assert cli("advise", "--gpu", "Jetson TK1").returncode == 1


@pytest.mark.parametrize(
    ("pin", "gpu", "expected"),
    [
        ("1.9", "RTX 3090", "torch==1.9.1+cu111 torchvision==0.10.1+cu111 'numpy<2' --extra-index"),
        ("torch==1.9.0+cu111", "RTX 3090", "torch==1.9.0+cu111 torchvision==0.10.0+cu111"),
        ("1.10.0", "V100", "torch==1.10.0 torchvision==0.11.1 torchaudio==0.10.0"),
        ("1.9.1", "V100", "torch==1.9.1 torchvision==0.10.1 torchaudio==0.9.1 'numpy<2'"),
        ("1.2", "3.5", "torch==1.2.0 torchvision==0.4.0 torchaudio==0.3.0 'numpy<2' 'pillow<7'"),
    ],
)
def test_a_pinned_torch(pin, gpu, expected):
    best = first("--torch", pin, "--gpu", gpu, "--python-version", "3.7")
    assert "python3.7 -m pip install " + expected in best["command"]


def test_a_build_whose_nvrtc_accepts_the_gpu_comes_first():
    options = ("--gpu", "10.3", "--driver", "575", "--python-version", "3.12")
    best, *others = cli_json("advise", *options)["choices"]
    assert (best["cuda"], best["nvrtc_rejects"]) == ("12.9", [])
    assert all((one["nvrtc_rejects"] == ["10.3"]) == (one["cuda"] == "12.8") for one in others)


@pytest.mark.parametrize(
    ("options", "rejection", "way_out"),
    [
        (["RTX 4090", "--torch", "1.12"], "11.6 rejects 8.9", "release that supports 8.9 is 1.13"),
        (["10.3", "--torch", "2.11", "--driver", "575"], "12.8 rejects 10.3", "to driver 580"),
    ],
)
def test_it_says_when_every_nvrtc_rejects_the_gpu(options, rejection, way_out):
    text = cli("advise", "--gpu", *options).stdout
    assert f"Its NVRTC {rejection}, so" in text and "ops such as prod" in text
    assert " only in part\n" in text and way_out in text


def test_a_driver_from_before_the_gpu():
    advice = advise("--gpu", "RTX 5090", "--driver", "535")
    assert "Install driver 570" in advice["notes"][0]


def test_a_pinned_torch_that_does_not_support_the_gpu():
    done = cli("advise", "--torch", "2.1", "--gpu", "RTX 5090")
    assert done.returncode == 1
    assert "No prebuilt torch 2.1 is known for 12.0" in done.stdout
    assert "The nearest release that supports 12.0 is 2.7" in done.stdout


@pytest.mark.parametrize(("device", "code"), [("0x0f02", 1), ("0x1287", 0)])
def test_a_card_that_no_driver_lists_is_known_by_its_pci_id(tmp_path, device, code):
    slot = tmp_path / "sys/bus/pci/devices/0000:01:00.0"
    slot.mkdir(parents=True)
    for name, text in {"vendor": "0x10de", "class": "0x030000", "device": device}.items():
        (slot / name).write_text(text + "\n")
    done = cli("advise", env=fake_driver(TORCH_ARCH_GUARD_SYSROOT=tmp_path))
    assert done.returncode == code
    assert ("only the CPU remains" if code else "Install driver 470") in done.stdout


@pytest.mark.parametrize(
    "option",
    ["--gpu", "--driver", "--machine", "--python", "--os", "--cpu", "--python-version", "--torch"],
)
def test_bad_input(option):
    done = cli("advise", option, "bogus")
    assert done.returncode == 2
    assert "bogus" in done.stderr
    assert "\nFix: " in done.stderr
