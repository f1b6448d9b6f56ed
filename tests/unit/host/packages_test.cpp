#include "host/packages.hpp"

#include "builders.hpp"
#include "host/torch_libraries.hpp"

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

TEST(Packages, AProjectIsNotInstalledForTheNameOfAFolderAboveIt) {
  for (const char* project : {"/home/me/my-packages/proj/ops", "/library/proj/ops"}) {
    EXPECT_FALSE(is_in_installation(project)) << project;
    EXPECT_FALSE((InstalledPackage{"ops", project, {}}.is_in_site_packages())) << project;
  }
  for (const char* path : {"/e/site-packages/ops", "/lib64", "/usr/lib/x86_64-linux-gnu/a.so"}) {
    EXPECT_TRUE(is_in_installation(path)) << path;
  }
}

}  // namespace
}  // namespace torch_arch_guard
