// These tests cover finding the Python package or the source project that a file belongs to.
#include "common/pyenv/packages.hpp"

#include <filesystem>
#include <fstream>

#include "builders.hpp"
#include "common/toolchain/torch_libraries.hpp"
#include "common/util/paths.hpp"
#include "runtime/package/rebuilder.hpp"

namespace torch_arch_guard {
namespace {

TEST(Packages, APathBelongsToWhatIsImported) {
  const auto name = [](const std::string& path) {
    return top_in_site(path).value_or(SiteEntry()).name;
  };
  EXPECT_EQ(name("/e/site-packages/mmcv_full-1.4.0-py3.8-linux-x86_64.egg/mmcv/_ext.so"), "mmcv");
  EXPECT_EQ(name("dist-packages/ops.cpython-311-x86_64-linux-gnu.so"), "ops");
  EXPECT_EQ(name("/src/ops/_C.so"), "");
}

TEST(Packages, RocmsLibrariesAreTorchsToo) {
  EXPECT_TRUE(is_torch_library(kNativeLibraries.file_name("c10_hip")));
  EXPECT_FALSE(is_torch_library(kNativeLibraries.file_name("torch_ops")));
}

TEST(Packages, AProjectIsNotInstalledForTheNameOfADirectoryAboveIt) {
  for (const char* project : {"/home/me/my-packages/proj/ops", "/library/proj/ops"}) {
    EXPECT_FALSE(is_in_installation(project)) << project;
    EXPECT_FALSE((InstalledPackage{"ops", project, {}}.is_in_site_packages())) << project;
  }
  for (const char* path : {"/e/site-packages/ops", "/lib64", "/usr/lib/x86_64-linux-gnu/a.so"}) {
    EXPECT_TRUE(is_in_installation(path)) << path;
  }
}

TEST(Packages, TheNearestProjectIsTheOneToBuild) {
  const std::string outer = with_slashes(testing::TempDir()) + "nested-projects";
  const std::string inner = outer + "/inner";
  const std::string module = inner + "/ops/_C.so";
  std::filesystem::create_directories(os::to_path(inner + "/ops"));
  std::ofstream(os::to_path(outer + "/setup.py")).close();
  const auto imports_directory = [&] {
    return find_rebuilder(module, "python", false).value_or(Rebuilder()).setup_directory;
  };
  EXPECT_EQ(imports_directory(), outer);

  std::ofstream(os::to_path(inner + "/pyproject.toml")).close();
  EXPECT_EQ(imports_directory(), "");
  EXPECT_THAT(origin_of({"ops", inner + "/ops", {module}}).project, testing::EndsWith("/inner"));
  std::filesystem::remove_all(os::to_path(outer));
}

}  // namespace
}  // namespace torch_arch_guard
