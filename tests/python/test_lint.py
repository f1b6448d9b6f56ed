"""These tests cover the check in `./dev lint` that finds a missing standard header."""

from pathlib import Path

import pytest

from tools import includes

pytestmark = pytest.mark.compiler

FLAGS = ["--", "-std=c++17"]
# libstdc++ and libc++ compile this, and MSVC's library does not.
COPY = """\
#include <algorithm>
#include <vector>
inline void copy(const std::vector<int>& from, std::vector<int>& to) {
  std::copy(from.begin(), from.end(), std::back_inserter(to));
}
"""


@pytest.mark.parametrize("name", ["copy.cpp", "copy.hpp"])
def test_a_missing_header_is_found(name: str, tmp_path: Path) -> None:
    file = tmp_path / name
    file.write_text(COPY)
    assert includes.tidy(str(file), FLAGS, other_checks=name.endswith(".cpp")) == [
        f"{file}:4: std::back_inserter needs #include <iterator>"
    ]


def test_a_project_header_may_include_it(tmp_path: Path) -> None:
    (tmp_path / "inner.hpp").write_text('#pragma once\n#include <iterator>\n#include "outer.hpp"\n')
    (tmp_path / "outer.hpp").write_text('#pragma once\n#include "inner.hpp"\n')
    (tmp_path / "copy.cpp").write_text('#include "outer.hpp"\n' + COPY)
    assert includes.tidy(str(tmp_path / "copy.cpp"), FLAGS) == []


def test_the_other_checks_still_fail(tmp_path: Path) -> None:
    (tmp_path / "copy.cpp").write_text(COPY + "int* nothing() { return 0; }\n")
    other, missing = includes.tidy(str(tmp_path / "copy.cpp"), FLAGS)
    assert "[modernize-use-nullptr" in other
    assert "back_inserter" not in other
    assert missing.endswith("needs #include <iterator>")
