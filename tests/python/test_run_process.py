"""These tests check that `run` passes arguments, streams, signals and exit codes through."""

import json
import os
import pty
import signal
import subprocess
import sys

import psutil
import pytest
from harness import CLI, cli, run
from terminal import wait_until


def python(code, *arguments, **options):
    return cli("run", "--", sys.executable, "-c", code, *arguments, **options)


def test_input_output_and_the_exit_code_pass_through():
    done = python("import sys; print(input()); sys.exit('no')", input="hello\n")
    assert (done.stdout, done.stderr, done.returncode) == ("hello\n", "no\n", 1)
    assert cli("run", "sh", "-c", "exit 42").returncode == 42


def test_arguments_stay_as_they_are():
    arguments = ["--arch", "--help", "--", "", "[a,b]", "a b", "$x", "@f", "check", "é"]
    assert (
        json.loads(python("import json, sys; print(json.dumps(sys.argv[1:]))", *arguments).stdout)
        == arguments
    )


@pytest.mark.parametrize(
    "arguments, code, message",
    [
        ((), 2, "run needs a command.\nFix: "),
        (("--arch", "8.x", "--", "true"), 2, '--arch is "8.x", but "8.x" is not an arch.'),
        (("--arch", "keep 8.6", "--", "true"), 2, "Fix: give keep alone"),
        (("--arch", "--", "true"), 2, "--arch"),
        (("--machine", "missing.json", "--", "true"), 2, "missing.json"),
        (("--", "no-such-program"), 127, 'cannot run "no-such-program": No such file'),
        (("--", "X=1", "true"), 127, "Fix: set variables before torch-arch-guard"),
        (("--", "/dev/null"), 126, "Permission denied"),
    ],
)
def test_bad_usage(arguments, code, message):
    done = cli("run", *arguments)
    assert done.returncode == code and message in done.stderr


def test_the_terminal_is_the_commands_own():
    master, terminal = pty.openpty()
    code = "import os, sys; sys.exit(sum(map(os.isatty, range(3))))"
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    assert subprocess.call([CLI, "run", "--", sys.executable, "-c", code], **streams) == 3
    os.close(master)
    os.close(terminal)


COUNT_SIGNALS = """
import os, signal, sys
number = int(sys.argv[1])
signal.pthread_sigmask(signal.SIG_BLOCK, [number])
exec(sys.argv[2])
print(flush=True)
signal.sigwait([number])
sys.exit(12 if signal.sigtimedwait([number], 0.3) else 11)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("setup", ["", "os.setpgrp()", "os.setsid()"])
@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGWINCH, signal.SIGCHLD, signal.SIGRTMIN + 1]
)
def test_a_signal_is_delivered_once(send, setup, number):
    command = [CLI, "run", "--", sys.executable, "-c", COUNT_SIGNALS, str(int(number)), setup]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        process.stdout.readline()
        send(process.pid, number)
        assert process.wait(60) == 11


def start_sleeper(*wrapper, tmp_path, **options):
    """Starts `run -- [wrapper] sleep`, and returns the processes of `run` and `sleep`."""
    command = [CLI, "run", "--", *wrapper, "sh", "-c", "echo $$; exec sleep 100"]
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    process = psutil.Popen(command, stdout=subprocess.PIPE, env=env, **options)
    sleeper = psutil.Process(int(process.stdout.readline()))
    wait_until(lambda: len(process.children()) >= 2)  # They are the command and a signal watcher.
    if wrapper:  # a second watcher joins the new process group
        group = os.getpgid(sleeper.pid)
        wait_until(lambda: sum(os.getpgid(one.pid) == group for one in process.children()) == 2)
    return process, sleeper


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    "wrapper, send", [((), os.kill), ((), os.killpg), (("timeout", "100"), os.killpg)]
)
def test_signals_that_cannot_be_caught(wrapper, send, tmp_path):
    process, sleeper = start_sleeper(*wrapper, tmp_path=tmp_path, start_new_session=True)
    descendants = process.children(recursive=True)
    send(process.pid, signal.SIGSTOP)
    wait_until(lambda: sleeper.status() == psutil.STATUS_STOPPED)
    send(process.pid, signal.SIGCONT)
    wait_until(lambda: sleeper.status() != psutil.STATUS_STOPPED)
    send(process.pid, signal.SIGKILL)
    assert process.wait(60) == -signal.SIGKILL
    wait_until(lambda: all(map(is_gone, descendants)))


def test_it_stops_and_goes_on_with_its_command(tmp_path):
    process, sleeper = start_sleeper(tmp_path=tmp_path, start_new_session=True)
    sleeper.suspend()
    wait_until(lambda: process.status() == psutil.STATUS_STOPPED)
    sleeper.resume()
    sleeper.terminate()
    assert process.wait(60) == -signal.SIGTERM


def test_a_group_that_the_command_makes_has_the_id_that_its_caller_knows(tmp_path):
    process, sleeper = start_sleeper("timeout", "100", tmp_path=tmp_path)
    os.killpg(process.pid, signal.SIGTERM)
    assert process.wait(60) in (-signal.SIGTERM, 128 + signal.SIGTERM) and is_gone(sleeper)


def test_a_signal_to_the_parent_reaches_the_caller():
    script = 'trap "echo told" USR1; "$0" run -- sh -c \'kill -USR1 $PPID; sleep 0.5\'; echo $?'
    assert run("sh", "-c", script, CLI).stdout == "told\n0\n"


def test_a_reader_sees_the_command_close_its_output():
    command = [CLI, "run", "--", "sh", "-c", "exec >&-; read line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.read() == b"" and process.poll() is None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL, signal.SIGPIPE])
def test_it_dies_as_the_command_did_and_leaves_nothing(number, tmp_path):
    command = ("env", "--default-signal", "sh", "-c", f"kill -{int(number)} $$")
    done = cli("run", "--", *command, env={"TMPDIR": str(tmp_path)})
    assert done.returncode == -number
    assert list(tmp_path.iterdir()) == []


def test_python_sees_its_own_path_and_sitecustomize(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('custom')\nmark = 7\n")
    code = "import sys, sitecustomize; print(sys.path, sitecustomize.mark)"
    env = {"PYTHONPATH": str(tmp_path)}
    done = python(code, env=env)
    assert (done.stdout, done.stderr) == (run(sys.executable, "-c", code, env=env).stdout, "")
    assert done.stdout.startswith("custom\n")


def test_a_start_loads_nothing_heavy():
    code = "import sys; print(*sys.modules)"
    added = set(python(code).stdout.split()) - set(run(sys.executable, "-c", code).stdout.split())
    assert "_torch_arch_guard._intercept.startup" in added
    assert added.isdisjoint({"json", "re", "subprocess", "typing", "ctypes"})


def test_without_a_temporary_directory_the_command_goes_on(tmp_path):
    done = cli("run", "--", "echo", "hello", env={"TMPDIR": str(tmp_path / "missing")})
    assert (done.stdout, done.returncode) == ("hello\n", 0)
    assert "goes on without run's help: cannot make a temporary directory" in done.stderr
