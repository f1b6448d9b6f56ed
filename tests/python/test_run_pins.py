"""These tests check that `run` lets no requirement replace the torch that a build used."""

import shutil
import tarfile
import zipfile

import pytest
from harness import CLI, SITE, run
from unmodified_projects import module_in, setup_project
from users import UV, User, simulated, summary

STOPPED = " with 1.9.0, because of "


def make_wheel(directory, name, version, *requirements, files=()):
    record = f"{name}-{version}.dist-info/"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    with zipfile.ZipFile(directory / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, text in files:
            wheel.writestr(path, text)
        lines = "".join(f"Requires-Dist: {one}\n" for one in requirements)
        wheel.writestr(record + "METADATA", metadata + lines)
        wheel.writestr(record + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(record + "RECORD", "".join(f"{path},,\n" for path, _ in files))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    directory = tmp_path_factory.mktemp("index")
    version = "__version__ = '1.9.0+cpu'\ncuda = None\n"
    make_wheel(
        directory,
        "torch",
        "1.9.0",
        files=[("torch/__init__.py", ""), ("torch/version.py", version)],
    )
    make_wheel(directory, "vision", "0.10", "torch==1.9.0")
    make_wheel(directory, "lenient", "1.0", "torch>=1.1")
    return directory


@pytest.fixture
def user(tmp_path):
    """Returns a User whose torch is made of symlinks to the real one.

    Of torch's files, its RECORD lists only version.py, so an uninstall cannot harm the real torch.
    """
    user = User(tmp_path / "env")
    (user.site / "torch").mkdir()
    for path in (SITE / "torch").iterdir():
        (user.site / "torch" / path.name).symlink_to(path)
    for name in ("version.py", "__init__.py"):
        (user.site / "torch" / name).unlink()
        shutil.copy(SITE / "torch" / name, user.site / "torch")
    (user.site / "nvidia").symlink_to(SITE / "nvidia")
    record = user.site / "torch-2.16.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: torch\nVersion: 2.16.0\n")
    (record / "WHEEL").write_text("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    names = ("torch/version.py", f"{record.name}/METADATA", f"{record.name}/WHEEL")
    (record / "RECORD").write_text(
        "".join(f"{name},,\n" for name in (*names, f"{record.name}/RECORD"))
    )
    return user


def requiring(directory, requirement, key="install_requires"):
    script = setup_project(directory) / "setup.py"
    script.write_text(script.read_text().replace("version=", f"{key}={requirement!r}, version="))
    return directory


def install(user, installer, index, *arguments, in_script=False):
    command = user.install_command(
        f"{installer}, not isolated", "--no-index", "-f", index, *arguments
    )
    command.remove("--no-deps")
    script = ("sh", "-c", '"$0" "$@"') if in_script else ()
    return user.run(*script, *command, env=simulated("RTX 5090"))


def has_its_torch(user):
    return "2.16.0" in (user.site / "torch/version.py").read_text()


@pytest.mark.compiler
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_pin_stops_the_installation(user, installer, index, tmp_path):
    (tmp_path / "requirements.txt").write_text(f"torch==1.9.0  # a comment\n{tmp_path / 'free'}\n")
    setup_project(tmp_path / "free")
    for arguments in (
        [requiring(tmp_path / "direct", ["torch==1.9.0"])],
        [f"{requiring(tmp_path / 'extra', {'all': ['vision']}, 'extras_require')}[all]"],
        ["-r", tmp_path / "requirements.txt"],
    ):
        done = install(user, installer, index, *arguments, in_script="-r" not in arguments)
        assert done.returncode != 0 and STOPPED in summary(done), done.stderr
        assert "Fix: to keep your torch, add --no-deps" in summary(done)
        assert has_its_torch(user) and not list(tmp_path.rglob("kernel.o"))
    done = install(user, installer, index, "--no-deps", tmp_path / "direct")
    assert done.returncode == 0 and "runs on RTX 5090" in summary(done), done.stderr


def test_uv_is_stopped_by_a_pin_among_the_commands_other_requirements(user, index, tmp_path):
    (tmp_path / "all.txt").write_text("-r base.txt\n")
    (tmp_path / "base.txt").write_text("vision\n")
    directory = setup_project(tmp_path / "p")
    with tarfile.open(tmp_path / "unbuilt-1.0.tar.gz", "w:gz") as archive:  # it has no wheel
        (tmp_path / "PKG-INFO").write_text("Metadata-Version: 2.2\nName: unbuilt\nVersion: 1.0\n")
        archive.add(tmp_path / "PKG-INFO", "unbuilt-1.0/PKG-INFO")
        archive.add(tmp_path / "PKG-INFO", "unbuilt-1.0/setup.py")
    for arguments in (
        [directory, "vision"],
        ["-f", tmp_path, "unbuilt", "-r", tmp_path / "all.txt", directory],
    ):
        done = install(user, "uv", index, "--no-cache", *arguments, in_script=True)
        assert STOPPED in summary(done) and has_its_torch(user), done.stderr


@pytest.mark.compiler
def test_requirements_from_a_pipe_are_installed(user, index, tmp_path):
    command = user.install_command("uv, not isolated", "--no-index", "-f", index)
    arguments = (CLI, "run", "--", *command, setup_project(tmp_path / "p"))
    user.run_directly(
        "bash", "-c", '"$0" "$@" -r <(echo lenient)', *arguments, env=simulated("T4"), check=True
    )
    assert (user.site / "lenient-1.0.dist-info").exists()


@pytest.mark.compiler
def test_a_requirement_that_the_torch_meets_stops_nothing(user, index, tmp_path):
    directory = requiring(tmp_path / "p", ["lenient", "torch==1.9.0; python_version < '3'"])
    done = install(user, "uv", index, directory)
    assert done.returncode == 0 and has_its_torch(user) and module_in(user.site), done.stderr


@pytest.mark.parametrize(
    "arguments", ["sync", "run --no-build-isolation true", "pip install -q . --no-build-isolation"]
)
def test_static_requirements_do_not_replace_torch(user, arguments, index, tmp_path):
    directory = setup_project(tmp_path / "p")
    (directory / "pyproject.toml").write_text(
        '[project]\nname = "thirdparty"\nversion = "1.2"\ndependencies = ["torch==1.9.0"]\n'
        '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
        f'[tool.uv.sources]\ntorch = {{ path = "{next(index.glob("torch-*"))}" }}\n'
    )
    env = simulated("RTX 5090", UV_PROJECT_ENVIRONMENT=str(user.directory))
    done = user.run(UV, *arguments.split(), env=env, cwd=directory)
    assert done.returncode != 0 and has_its_torch(user), done.stderr
    assert "this command would replace torch 2.16.0" in summary(done)
    assert ("--no-install-package torch" in summary(done)) == (not arguments.startswith("pip"))


@pytest.mark.compiler
def test_a_later_step_of_a_script_does_not_replace_torch(user, index, tmp_path):
    directory = setup_project(tmp_path / "p")
    script = f"python setup.py build_ext && python -m pip install --no-index -f {index} vision"
    done = user.run("sh", "-c", script, env=simulated("RTX 5090"), cwd=directory)
    assert done.returncode == 1 and STOPPED + "the requirements of vision" in done.stderr
    assert has_its_torch(user)


@pytest.mark.network
@pytest.mark.installer
@pytest.mark.torch
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_torch_that_is_asked_for_by_name_is_installed(installer, index, tmp_path):
    user = User(tmp_path / "env")
    done = install(user, installer, index, "torch==1.9.0")
    assert done.returncode == 0 and not has_its_torch(user)
    assert summary(done).startswith(
        "torch-arch-guard: warning: the command installed torch 1.9.0+cpu, a CPU-only build, which "
        "has no code for RTX 5090"
    )


def test_a_torch_without_code_for_the_gpu_draws_a_warning(user):
    """The command touches torch's .dist-info, which looks like installing the real torch."""
    touch = ("touch", user.site, user.site / "torch-2.16.0.dist-info")
    assert summary(user.run(*touch, env=simulated("RTX 5090"))) == ""
    for options, env in [((), simulated("GTX 1080")), (("--arch", "6.1"), simulated("none"))]:
        done = user.run(*touch, options=options, env=env)
        assert done.returncode == 0 and "installed torch 2.16.0+cu132. " in summary(done)
        assert "compute capability 6.1" in summary(done) and "\nFix: " in summary(done)
    assert summary(user.run("true", env=simulated("GTX 1080"))) == ""


@pytest.mark.network
@pytest.mark.installer
@pytest.mark.torch
@pytest.mark.compiler
def test_a_module_is_judged_with_the_torch_that_now_comes_first(index, tmp_path):
    user = User(tmp_path / "env")  # pip cannot remove this torch, as another environment owns it.
    done = install(user, "pip", index, "torch==1.9.0", setup_project(tmp_path / "p"))
    assert done.returncode == 1 and "ops: 12.0+PTX, needs building again" in summary(done)
    assert (
        run(user.python, "-c", "import torch.version as v; assert v.cuda is None").returncode == 0
    )
