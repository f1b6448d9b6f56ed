"""These tests cover the guard among threads, forks, other guarded modules and a driver that hangs.

No test here measures speed. A fake hang lasts far longer than the test's timeout for its process.
"""

import shutil
import signal
import sys
from pathlib import Path

import pytest
from harness import WHEEL_TOOLKIT, Project, cli, fake_driver, run
from setup_projects import PACKAGE

pytestmark = pytest.mark.compiler

HUNG = {"FAKE_DELAY_MS": 3_600_000, "TORCH_ARCH_GUARD_PROBE_TIMEOUT": "0.3"}
NO_ANSWER = "The NVIDIA driver did not answer within 0.3 s."
COPIES = 30
IMPORT_ALL = f"""
import importlib, warnings
warnings.simplefilter("always")
modules = [importlib.import_module(f"p{{i}}.plain") for i in range({COPIES})]
"""
THREADS_AND_FORKS = f"""
import importlib, os, threading, time, warnings
warnings.simplefilter("ignore", DeprecationWarning)
def use(i):
    module = importlib.import_module(f"p{{i % {COPIES}}}.plain")
    assert len(module.__arch_report__()["results"]) == 2
    assert module.runs_on_device(0)
    assert module.__name__ == f"p{{i % {COPIES}}}.plain"
    finished.append(i)
finished = []
threads = [threading.Thread(target=use, args=(i,)) for i in range(64)]
for thread in threads:
    thread.start()
while "nvmlInit_v2" not in open(os.environ["FAKE_LOG"]).read():
    time.sleep(0.001)
for _ in range(4):
    if os.fork() == 0:
        import spare.plain
        os._exit(len(spare.plain.__arch_report__()["results"]) != 2)
assert [os.wait()[1] for _ in range(4)] == [0] * 4
for thread in threads:
    thread.join()
assert len(finished) == 64
"""


def packages(directory, *options):
    """Builds a module for 8.6, and copies it into each of many packages in `directory`."""
    nvcc = f"-DCMAKE_CUDA_COMPILER={WHEEL_TOOLKIT}/bin/nvcc"
    project = Project("plain", directory / "build", nvcc, *options)
    project.configure(env=fake_driver("8.6"))
    project.build()
    for name in ["spare", *(f"p{i}" for i in range(COPIES))]:
        (directory / name).mkdir()
        (directory / name / "__init__.py").touch()
        shutil.copy(project.file("plain"), directory / name)
    return directory


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return packages(tmp_path_factory.mktemp("process"))


@pytest.fixture
def log(tmp_path):
    (tmp_path / "calls").touch()
    return tmp_path / "calls"


def script(directory, code, env, check=True):
    return run(sys.executable, "-c", code, env=env, cwd=directory, check=check, timeout=200)


def test_all_modules_share_one_probe_and_one_warning(directory, log):
    done = script(directory, IMPORT_ALL, fake_driver("6.1", "8.6", FAKE_LOG=log))
    assert log.read_text().count("nvmlInit_v2") == 1
    assert done.stderr.count("RuntimeWarning") == 1


def test_another_cause_has_its_own_warning(directory):
    code = "import os, p0.plain; os.environ['TORCH_ARCH_GUARD_GPUS'] = '12.0'; import p1.plain"
    output = script(directory, code, fake_driver("6.1", "8.6")).stderr
    assert "p0.plain can use only some" in output
    assert "p1.plain has only PTX" in output


def test_a_later_module_sees_the_devices_that_are_visible_then(directory):
    code = "import os, p0.plain; os.environ['CUDA_VISIBLE_DEVICES'] = 'GPU-00'; import p1.plain"
    done = script(directory, code, fake_driver("6.1", "8.6"), check=False)
    assert "ImportError: p1.plain has no GPU code" in done.stderr


@pytest.mark.parametrize("call", ["nvmlInit_v2", "nvmlShutdown", "cuDriverGetVersion"])
def test_a_hung_driver_costs_one_deadline_and_one_warning(directory, log, call):
    code = IMPORT_ALL + "assert modules[-1].__arch_report__()['results'] == []"
    done = script(directory, code, fake_driver("6.1", **HUNG, FAKE_SLOW_CALL=call, FAKE_LOG=log))
    assert done.stderr.count(NO_ANSWER) == done.stderr.count("RuntimeWarning") == 1
    assert log.read_text().count(call) == 1


def test_a_child_of_a_process_whose_probe_hangs_imports(directory):
    code = """
import os, p0.plain
if os.fork() == 0:
    import p1.plain
    raise SystemExit(0)
assert os.wait()[1] == 0
"""
    assert script(directory, code, fake_driver("8.6", **HUNG)).stderr.count(NO_ANSWER) == 1


def test_other_threads_run_and_ctrl_c_works_during_a_probe(directory, log):
    code = """
import os, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupt():
    while "nvmlInit_v2" not in open(os.environ["FAKE_LOG"]).read():
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt).start()
import p0.plain
"""
    env = fake_driver("8.6", **{**HUNG, "TORCH_ARCH_GUARD_PROBE_TIMEOUT": 3000}, FAKE_LOG=log)
    done = script(directory, code, env, check=False)
    assert (done.returncode, done.stderr.split()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


@pytest.mark.parametrize("value", ["0", "-1", "ten", "1e3", "1,5", "9" * 30])
def test_a_bad_deadline_is_named_and_stops_no_import(directory, value):
    env = fake_driver("8.6", TORCH_ARCH_GUARD_PROBE_TIMEOUT=value)
    named = f'TORCH_ARCH_GUARD_PROBE_TIMEOUT is "{value}"'
    assert script(directory, IMPORT_ALL, env).stderr.count(named) == 1
    done = cli("devices", env=env)
    assert (done.returncode, named in done.stderr) == (2, True)


def test_the_command_line_has_the_deadline(directory):
    env = fake_driver("8.6", **HUNG)
    for command in (["devices"], ["check", directory / "p0"]):
        done = cli(*command, env=env, timeout=200)
        assert (done.returncode, NO_ANSWER in done.stderr) == (2, True)
    assert cli("check", directory / "p0", "--gpu", "8.6", env=env, timeout=200).returncode == 0


def test_doctor_reports_a_driver_that_hangs(healthy):
    finding = healthy.problem("error driver-failure", fake_driver("8.6", **HUNG))
    assert NO_ANSWER in finding["evidence"]
    assert "TORCH_ARCH_GUARD_PROBE_TIMEOUT" in finding["fix"]


def test_a_build_goes_on_as_without_a_gpu(tmp_path):
    done = Project("plain", tmp_path).configure(env=fake_driver("8.6", **HUNG))
    assert NO_ANSWER in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("loader", ["load", "run"])
def test_a_loader_asks_a_hung_driver_once(directory, log, loader):
    env = {**fake_driver("8.6", **HUNG, FAKE_LOG=log), **PACKAGE}
    if loader == "load":
        code = "import torch_arch_guard as g; [g.load(f'p{i}.plain') for i in range(9)]"
        done = script(directory, code, env)
    else:
        done = cli(
            "run", "--", sys.executable, "-c", IMPORT_ALL, env=env, cwd=directory, check=True
        )
    assert NO_ANSWER in done.stderr
    # `run`, the loader and the modules may each ask once.
    assert log.read_text().count("nvmlInit_v2") <= 3


def test_threads_and_forks_under_thread_sanitizer(tmp_path, log):
    runtime = Path(run("c++", "-print-file-name=libtsan.so", check=True).stdout.strip())
    if not runtime.is_absolute() or run("setarch", "-R", "true").returncode:
        pytest.skip("ThreadSanitizer is not installed, or its address space cannot be had")
    directory = packages(tmp_path, "-DCMAKE_CXX_FLAGS=-fsanitize=thread")
    assert "__tsan_read" in run("nm", "-Du", *directory.glob("p0/*.so"), check=True).stdout
    env = fake_driver("6.1", "8.6", FAKE_DELAY_MS=1000, FAKE_LOG=log, CUDA_DEVICE_ORDER="FASTEST")
    env["TORCH_ARCH_GUARD_PROBE_TIMEOUT"] = "300"
    # glibc frees the storage of ended threads under a lock that the sanitizer cannot see.
    (tmp_path / "known").write_text("race:_dl_deallocate_tls\n")
    env["TSAN_OPTIONS"] = "die_after_fork=0 suppressions=known"
    sanitized = ["setarch", "-R", "env", f"LD_PRELOAD={runtime}"]
    done = run(
        *sanitized, sys.executable, "-c", THREADS_AND_FORKS, env=env, cwd=directory, timeout=400
    )
    assert (done.returncode, "ThreadSanitizer" in done.stderr) == (0, False), done.stderr
    assert done.stderr.count("RuntimeWarning") == 1
    assert log.read_text().count("nvmlInit_v2") == 1


def test_a_swallowed_refusal_is_printed_once(directory):
    code = """
for name in ("p0", "p0", "p1"):
    try:
        __import__(name + ".plain")
    except ImportError:
        print("fell back")
"""
    done = script(directory, code, fake_driver("6.1"))
    assert done.stdout == "fell back\n" * 3
    assert done.stderr.splitlines() == [
        f"torch-arch-guard: {name} has no GPU code for this machine. Importing {name} says more."
        for name in ("p0.plain", "p1.plain")
    ]


@pytest.mark.parametrize(
    ("url", "source"),
    [
        (None, "--no-binary My_Ops My_Ops==1.2"),
        ("file://{}/my%20ops", "'file://{}/my%20ops'"),
        ("file://{}/deleted", None),
        ("file:///dist/My_Ops-1.2-py3-none-any.whl", None),
    ],
)
def test_the_fix_rebuilds_the_installed_package(directory, tmp_path, url, source):
    shutil.copytree(directory / "p0", tmp_path / "p0")
    record = tmp_path / "My_Ops-1.2.dist-info"
    record.mkdir()
    (record / "RECORD").write_text("".join(f"p0/{one.name},,\n" for one in directory.glob("p0/*")))
    (tmp_path / "my ops").mkdir()
    url, source = (text and text.format(tmp_path) for text in (url, source))
    if url:
        (record / "direct_url.json").write_text(f'{{"url": "{url}"}}')
    output = script(tmp_path, "import p0.plain", fake_driver("7.5"), check=False).stderr
    command = f'  TORCH_CUDA_ARCH_LIST="7.5;8.6+PTX" {sys.executable} -m pip install --no-deps '
    command += f"--force-reinstall --no-cache-dir --no-build-isolation {source}\n"
    assert ("My_Ops 1.2" in output and command in output) if source else "pip" not in output, output


@pytest.mark.parametrize("stream", ["None", "open('/dev/full', 'w', 1)", "object()"])
def test_a_refusal_needs_no_standard_error(directory, stream):
    code = f"""
import os, sys
sys.stderr = {stream}
try:
    import p0.plain
except ImportError:
    os._exit(7)
"""
    assert script(directory, code, fake_driver("6.1"), check=False).returncode == 7
