"""These tests cover GPU code from linked libraries: prebuilt, NVIDIA's and the project's own."""

import json
import subprocess

import pytest
from harness import PROJECTS, Project, cli_json, cuobjdump, fake_driver, run
from samples import compile_cuda, gencode, link
from setup_projects import SetupProject

pytestmark = pytest.mark.compiler

AMPERE = fake_driver("8.6")
UNLISTED = "a fatbin has 7.5, which the manifest does not list"


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """Builds libraries that each define a function of their name. All kernels are for 7.5 only."""
    directory = tmp_path_factory.mktemp("libraries")
    for name in ("stale", "curand_static", "nvown_static"):
        text = f'__global__ void {name}_kernel() {{}}\nextern "C" void {name}() {{}}'
        compile_cuda(directory / f"{name}.o", text, *gencode("sm_75"))
    for name in ("nvrtc_static", "host"):
        (directory / f"{name}.c").write_text(f"void {name}(void) {{}}")
        run("cc", "-fPIC", "-c", f"{name}.c", cwd=directory, check=True)
    link(directory / "libshared.so", directory / "stale.o")
    for one in directory.glob("*.o"):
        subprocess.run(["ar", "rc", directory / f"lib{one.stem}.a", one], check=True)
    return directory


@pytest.fixture(scope="module")
def project(tmp_path_factory, libraries):
    return Project("linking", tmp_path_factory.mktemp("linking"), f"-DDIRECTORY={libraries}")


def configure(project, libraries, directories="", options=""):
    settings = {"LIBRARIES": libraries, "DIRECTORIES": directories, "OPTIONS": options}
    project.configure(*(f"-D{key}={value}" for key, value in settings.items()), env=AMPERE)
    path = project.directory / "CMakeFiles/TorchArchGuard/no_sources/manifest.json"
    return json.loads(path.read_text())


@pytest.mark.parametrize(
    ("names", "passes"),
    [
        (["curand_static"], True),
        (["curand_static", "stale"], False),
        (["nvrtc_static", "stale"], False),
        (["nvown_static"], False),
    ],
)
def test_only_nvidias_own_fatbins_are_exempt(project, libraries, names, passes):
    wanted = ";".join(f"LINKER:-u,{name}" for name in names)
    configure(project, ";".join(names), libraries, wanted)
    done = project.build("--target", "with_sources", check=False)
    assert (done.returncode == 0, UNLISTED in done.stdout) == (passes, not passes), done.stdout
    assert (project.directory / "with_sources.so").exists() == passes
    if passes:
        (file,) = cli_json("inspect", project.file("with_sources"))["files"]
        assert (file["manifest"]["prebuilt"], file["manifest_problems"]) == ("nvidia", [])


@pytest.mark.parametrize(
    ("items", "directories", "options", "cpu_only"),
    [
        ("-lstale", "{}", "", False),
        ("stale", "", "-L{}", False),
        ("-L{} -lshared", "", "", False),
        ("imported", "", "", False),
        ("-lmade_later", "{}", "", False),
        ("-lhost;m;-lpthread;$<$<CONFIG:Debug>:dl>;{}/libnvrtc_static.a", "{}", "", True),
    ],
)
def test_kernels_from_libraries(project, libraries, items, directories, options, cpu_only):
    given = [text.format(libraries) for text in (items, directories, options)]
    assert configure(project, *given)["cpu_only"] is cpu_only


@pytest.mark.torch
def test_setup_py_reads_libraries_too(tmp_path, libraries):
    def linking(*names):
        wanted = [f"-Wl,-u,{name}" for name in names]
        return f"libraries={list(names)}, library_dirs=['{libraries}'], extra_link_args={wanted}"

    cpp = f"cuda('plain', ['stub.cpp'], CppExtension, {linking('stale')})"
    project = SetupProject(tmp_path, cpp)
    (tmp_path / "stub.cpp").write_text("int stub;\n")
    project.build(AMPERE)
    assert project.manifest()["cpu_only"] is False
    project.write(f"cuda({linking('curand_static')})")
    project.build(AMPERE)
    project.write(f"cuda({linking('curand_static', 'stale')})")
    project.file("plain").unlink()
    (built,) = tmp_path.glob("build/lib*/plain*.so")
    built.unlink()
    assert UNLISTED in project.build(AMPERE, check=False).stderr


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_linked_libraries_of_the_project_follow_the_plan(tmp_path, generator):
    project = Project(PROJECTS / "linking", tmp_path, "-DADOPT=ON", generator=generator)

    def rebuilt(env):
        project.configure(env=env)
        return project.build("--target", "adopted").stdout.count("Building CUDA")

    assert [rebuilt(AMPERE), rebuilt(AMPERE)] == [1, 0]
    assert rebuilt({**AMPERE, "NVCC_APPEND_FLAGS": "-lineinfo"}) == 1
    assert rebuilt(fake_driver("7.5")) == 1
    assert cuobjdump(tmp_path / "libadopted.a") == {"sm_75", "compute_75"}
