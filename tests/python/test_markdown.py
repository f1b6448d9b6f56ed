"""These tests check that no command's --markdown output shows a secret or a home directory.

The unit tests cover more kinds of URL.
"""

import json
import shutil

import pytest
from environments import fatbin
from harness import cli, fake_driver

AMPERE = fake_driver("8.6")
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"
URLS = [
    "https://oauth2:QzQzQzQz@gitlab.example/ml/ops.git",
    "git+https://QzQzQzQz@gitlab.example/ml/ops.git@main",
    "https://bucket.example/ops.whl?X-Amz-Date=1&X-Amz-Signature=QzQzQzQz",
    "https://conda.example/t/al-QzQzQzQz/channel/repodata.json",
]


def reply(log, how="--report", **variables):
    done = cli("doctor", "--markdown", how, "-", input=log, env={**AMPERE, **variables})
    assert done.returncode in (0, 1), done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("url", URLS)
def test_a_url_wherever_its_line_is_cut_or_wrapped(url):
    assert ".example/" in reply(f"fatal: unable to access '{url}': 403\n")
    for cut in range(url.index(":") + 1, len(url), 3):
        head, tail = url[:cut], url[cut:]
        for log in (
            f"error: {'-' * (392 - cut)} {url} failed",  # This line is cut at its end.
            f"{url} {'-' * (376 - len(tail))} {NO_KERNEL}",  # This is cut at its start.
            f"ERROR: cannot fetch {head}\n{tail} gave {NO_KERNEL}",
        ):
            assert "Qz" not in reply(log), log


def test_hiding_a_secret_does_not_change_the_diagnosis():
    log = f"Fetching {URLS[2]}\n{NO_KERNEL}\n"
    assert f"\n    {NO_KERNEL}\n" in reply(log)


@pytest.mark.parametrize(
    "home", ["/home/qzora", "/Users/qzora", r"C:\Users\Ann qzora", "/mnt/c/Users/qzora"]
)
def test_the_home_directory_in_a_pasted_report(home):
    text = reply(f"ImportError: {home}/env/site-packages/ops/_C.so: undefined symbol: _ZN2at1fEv")
    assert "/env/site-packages/ops/_C.so" in text and "zora" not in text
    for cut in range(1, len(home) - 2):
        assert "ora" not in reply(f"in {home[:cut]}\n{home[cut:]}/a.py: {NO_KERNEL}"), cut
    for kept in range(4, 12):
        assert "ora" not in reply(f"{home}/a/b {'-' * (376 - kept)} {NO_KERNEL}")


def test_another_users_name_outside_their_home():
    log = f'File "/home/qzora/train.py", line 1\n/scratch/qzora/a.py: {NO_KERNEL}'
    assert "/scratch/USER/a.py" in reply(log)


def test_the_url_that_a_package_was_installed_from(healthy):
    healthy.extension("ops", code=fatbin("sm_75"))
    origin = {"url": "https://u:Qz@gitlab.example/ops.tar.gz?private_token=Qz", "archive_info": {}}
    (healthy.site / "ops-1.0.dist-info/direct_url.json").write_text(json.dumps(origin))
    env = healthy.variables(AMPERE)
    assert origin["url"] in healthy.doctor(env=env).stdout  # The local fix needs the real URL.
    report = healthy.doctor("--markdown", env=env).stdout
    assert "'https://REDACTED@gitlab.example/ops.tar.gz?REDACTED'" in report


@pytest.mark.parametrize("command", [("inspect",), ("check", "--gpu", "7.5", "--strict")])
def test_files_in_a_home_directory_that_is_a_link(samples, tmp_path, command):
    real, home = tmp_path / "disk/_qzora_&", tmp_path / "qzlink"
    (real / "ops").mkdir(parents=True)
    home.symlink_to(real)
    shutil.copy(samples / "plain.so", real / "ops")
    shutil.copy(samples / "lying.so", real)
    (real / "cut.so").write_bytes(b"\177ELF\2\1\0\0")
    outside = shutil.copy(samples / "plain.so", tmp_path / "disk")
    for inputs in ([home], [real], [home / "ops"], [real / "lying.so", outside], [home / "gone"]):
        done = cli(*command, *inputs, "--markdown", env={"HOME": str(home)})
        assert "\\~/" in done.stdout and "qz" not in done.stdout + done.stderr
    shutil.rmtree(real)
    real.mkdir()
    assert "qz" not in cli(*command, home, real, "--markdown", env={"HOME": str(home)}).stdout


def test_the_path_of_a_machine_file(tmp_path):
    (tmp_path / "a.csv").write_text("Tesla T4, 7.5, 535.54\n")
    command = ("check", "--archs", "7.5", "--machine", tmp_path / "a.csv", "--markdown")
    text = cli(*command, env={"HOME": str(tmp_path)}).stdout
    assert " in \\~/a.csv" in text and tmp_path.name not in text
