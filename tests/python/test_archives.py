"""These tests cover reading conda and Debian packages, container images and other archives."""

import gzip
import json
import shutil
import struct
import tarfile

import pytest
import zstandard
from harness import cli, cli_json, run
from samples import make_conda, make_image, make_tar, make_zip

SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c" + bytes(100)
MACH_O = b"\xcf\xfa\xed\xfe" + bytes(100)


def check(*paths):
    done = cli("check", *paths, "--gpu", "8.0", "--json")
    return done.returncode, json.loads(done.stdout)


def files(*paths):
    code, report = check(*paths)
    assert (code, report["errors"], report["unread"]) == (0, [], [])
    return [(one["path"].rpartition("/")[2], one["status"]) for one in report["results"]]


@pytest.mark.parametrize("kind", ["conda", "tar", "tar.gz", "tar.bz2", "tar.xz", "tar.zst"])
def test_a_conda_package(samples, tmp_path, kind):
    members = {"info/index.json": b"{}", "./lib/libops.so": samples / "plain.so", "bin/empty": b""}
    path = tmp_path / f"my-ops-1.0-cuda129_0.{kind}"
    if kind == "conda":
        make_conda(path, members)
    else:
        make_tar(path, members, kind[4:])
    assert files(path) == files(tmp_path) == [("libops.so", "native")]
    assert cli("check", path, "--gpu", "7.5").stdout.startswith("my-ops cannot run on 7.5: ")


def test_a_debian_package_and_a_compressed_library(samples, tmp_path):
    make_tar(tmp_path / "data.tar.zst", {"usr/lib/a.so": samples / "plain.so"}, "zst")
    run("ar", "rc", "ops.deb", "data.tar.zst", cwd=tmp_path, check=True)
    (tmp_path / "data.tar.zst").unlink()
    (tmp_path / "b.so.gz").write_bytes(gzip.compress((samples / "plain.so").read_bytes()))
    (tmp_path / "rows.csv.gz").write_bytes(gzip.compress(b"1,2"))
    assert files(tmp_path) == [("b.so.gz", "native"), ("a.so", "native")]


def test_a_big_object(samples, tmp_path):
    assert (samples / "big.obj").read_bytes()[:4] == b"\0\0\xff\xff"
    shutil.copy(samples / "big.obj", tmp_path)
    run("ar", "rcS", "ops.lib", "big.obj", cwd=tmp_path, check=True)
    assert files(tmp_path) == [("big.obj", "native"), ("ops.lib", "native")]


@pytest.mark.parametrize("oci", [False, True])
def test_an_image_holds_what_its_last_layer_leaves(samples, tmp_path, oci):
    site, fits, hopper = "opt/site-packages/", samples / "plain.so", samples / "hopper.o"
    first = {site + name: hopper for name in ("new/_C.so", "gone/_C.so", "opaque/_C.so")}
    first |= {site + "kept/_C.so": fits, site + "gone/old.7z": SEVEN_ZIP}
    second = {site + "new/_C.so": fits, site + ".wh.gone": b"", site + "opaque/.wh..wh..opq": b""}
    code, report = check(make_image(tmp_path / "image.tar", first, second, oci=oci))
    assert sorted(one["name"] for one in report["packages"]) == ["kept", "new"]
    assert (code, report["unread"]) == (0, [])
    assert check(make_image(tmp_path / "undone.tar", second, first, oci=oci))[0] == 1


def test_a_file_that_is_linked_from_a_deleted_cache(samples, tmp_path):
    first = {"cache/a.so": samples / "hopper.o", "site-packages/ops/a.so": "cache/a.so"}
    code, report = check(make_image(tmp_path / "image.tar", first, {".wh.cache": b""}))
    assert (code, [one["name"] for one in report["packages"]]) == (1, ["ops"])


def test_a_package_split_over_two_layers_is_one_package(samples, tmp_path):
    layers = ({f"site-packages/ops/{one}": samples / one} for one in ("plain.o", "hopper.o"))
    assert check(make_image(tmp_path / "image.tar", *layers))[0] == 0


@pytest.mark.parametrize(
    ("member", "content", "cause", "code"),
    [
        ("kernels.7z", SEVEN_ZIP, "is a 7-Zip archive", 2),
        ("kernels.tar.gz", gzip.compress(bytes(range(256)) * 9)[:99], "is truncated", 2),
        ("inner.whl", b"<html>404</html>", "is named like an archive", 2),
        ("ops/a.so", b"version https://git-lfs.github.com/spec/v1", "is named like an archive", 2),
        ("ops/_C.so", MACH_O, "is a binary of a kind that is not read", 0),
        ("ops/lto.obj", b"\0\0\xff\xff\1\0" + bytes(99), "is a binary of a kind that is not", 0),
    ],
    ids=["7z", "damaged", "a page", "LFS", "Mach-O", "LTO"],
)
def test_an_unread_member_is_not_reported_as_having_no_gpu_code(
    samples, tmp_path, member, content, cause, code
):
    alone = make_zip(tmp_path / "alone.whl", {member: content})
    exit_code, report = check(alone)
    assert (exit_code, report["results"], report["packages"]) == (code, [], [])
    (unread,) = report["unread"]
    assert (unread["path"], unread["reason"][: len(cause)]) == (f"{alone}/{member}", cause)
    assert cli_json("inspect", alone)["files"] == []

    beside = make_zip(tmp_path / "beside.whl", {member: content, "a.so": samples / "plain.so"})
    done = cli("check", beside, "--gpu", "8.0")
    assert done.returncode == 0
    assert done.stderr.startswith(f"torch-arch-guard: unread: {beside}/{member} {cause}")


def test_a_damaged_body_is_an_error(samples, tmp_path):
    body = make_tar(tmp_path / "body", {"a.so": samples / "plain.so", "b.so": samples / "mixed.so"})
    cut = zstandard.compress(body.read_bytes()[:-15000])
    code, report = check(make_zip(tmp_path / "a-1-0.conda", {"pkg-a-1-0.tar.zst": cut}))
    assert (code, report["unread"]) == (2, [])


@pytest.mark.parametrize("name", ["zeros.txt", None])
def test_a_decompression_bomb_is_refused(tmp_path, name):
    """Even a member that is not needed must be decompressed before it can be skipped."""
    entry = tarfile.TarInfo(name or "")
    entry.size = 1 << 36
    start = entry.tobuf() if name else b"\177ELF\2\1"
    frame = zstandard.compress(bytes(64 << 20))
    (tmp_path / "bomb.zst").write_bytes(zstandard.compress(start) + frame * 1024)
    done = cli("inspect", tmp_path / "bomb.zst")
    assert (done.returncode, "more than the limit" in done.stderr) == (2, True)


def packages(path):
    return {one["name"]: one["results"][0]["runs"] for one in check(path)[1]["packages"]}


def two_images(path, base, fixed, other):
    """Writes two images as `docker save a b` does. It stores a repeated layer as a link."""
    names = ("base", "fixed", "other")
    layers = {
        f"{name}/layer.tar": make_tar(path, members).read_bytes()
        for name, members in zip(names, (base, fixed, other), strict=True)
    }
    manifest = [
        {"RepoTags": ["a:1"], "Layers": ["base/layer.tar", "./fixed/layer.tar"]},
        {"RepoTags": ["b:1"], "Layers": ["base/layer.tar", "again/layer.tar"]},
    ]
    make_tar(path, {**layers, "manifest.json": json.dumps(manifest).encode()})
    link = tarfile.TarInfo("again/layer.tar")
    link.type, link.linkname = tarfile.SYMTYPE, "../other/layer.tar"
    with tarfile.open(path, "a") as archive:
        archive.addfile(link)
    return path


def unpacked(path):
    path.with_suffix("").mkdir()
    run("tar", "-xf", path, "-C", path.with_suffix(""), check=True)
    return path.with_suffix("")


def test_each_of_two_images_holds_what_its_own_layers_leave(samples, tmp_path):
    site, fits, hopper = "site-packages/", samples / "plain.so", samples / "hopper.o"
    base = {site + "gone/a.so": hopper, site + "ops/a.so": hopper, site + "same/a.so": fits}
    other = {site + ".wh.gone": b""}
    path = two_images(tmp_path / "both.tar", base, {**other, site + "ops/a.so": fits}, other)
    expected = {"ops in a:1": True, "ops in b:1": False, "same": True}
    assert packages(path) == packages(unpacked(path)) == expected


@pytest.mark.parametrize("oci", [False, True])
@pytest.mark.parametrize(("lower", "upper"), [("/", ""), ("", "/"), (".//", "/./")])
def test_whiteouts_however_names_are_written_and_in_a_directory(
    samples, tmp_path, oci, lower, upper
):
    first = {f"{lower}site-packages/gone/a.so": samples / "hopper.o"}
    first[f"{lower}site-packages/kept/a.so"] = samples / "plain.so"
    path = make_image(tmp_path / "a.tar", first, {f"{upper}site-packages/.wh.gone": b""}, oci=oci)
    directory = unpacked(path)
    if oci:
        (directory / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    assert packages(path) == packages(f"{directory}/") == {"kept": True}
    path.unlink()
    assert packages(tmp_path) == {"kept": True}


@pytest.mark.parametrize("magic", [0x184D2A50, 0x184D2A5F])
def test_zstd_that_starts_with_a_skippable_frame(samples, tmp_path, magic):
    path = make_tar(tmp_path / "ops.tar.zst", {"a.so": samples / "plain.so"}, "zst")
    path.write_bytes(struct.pack("<II", magic, 5000) + bytes(5000) + path.read_bytes())
    assert files(path) == files(tmp_path) == [("a.so", "native")]
