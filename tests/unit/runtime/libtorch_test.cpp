// These tests cover finding torch's version, CUDA version and archs from its files.
#include "runtime/binary/libtorch.hpp"

#include <filesystem>
#include <fstream>
#include <ios>
#include <random>

#include "binaries.hpp"
#include "common/util/paths.hpp"

namespace torch_arch_guard::make {
namespace {

namespace fs = std::filesystem;

// Writes these files as a torch directory, and returns "version|CUDA|archs" as read from it.
std::string torch_of(const std::vector<Member>& files, Platform platform = Platform::kLinux) {
  const fs::path root = fs::temp_directory_path() / ("libtorch" + decimal(std::random_device()()));
  Strings paths;
  for (const auto& [name, data] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name, std::ios::binary) << data;
    paths.push_back(os::to_text(root / name));
  }
  const std::optional<Libtorch> torch = find_libtorch(paths, library_format(platform), "");
  fs::remove_all(root);
  if (!torch) return "none";
  return join(
      {torch->release.text, torch->cuda ? to_string(*torch->cuda) : "", to_spec(torch->images)},
      "|");
}

Bytes library(const Bytes& code) {
  return elf(dynamic({{1, "libcudart.so.11.0"}}) + ElfSection{".nv_fatbin", code});
}

TEST(Libtorch, VersionsComeFromTheBestFileThatIsThere) {
  const Member code = {"lib/libtorch_cuda.so", library(fatbin_for(80))};
  EXPECT_EQ(torch_of({code,
                      {"version.py",
                       "__version__ = '2.5.1'\r\ncuda: Optional[str] = '12.4'\nhip = None"}}),
            "2.5.1|12.4|8.0");
  EXPECT_EQ(torch_of({code, {"build-version", "2.1.0+cu118\n"}}), "2.1.0+cu118|11.0|8.0");
  EXPECT_EQ(torch_of({code,
                      {"include/torch/headeronly/version.h",
                       "#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR 9\n#define "
                       "TORCH_VERSION_PATCH 1"}}),
            "2.9.1|11.0|8.0");
  EXPECT_EQ(torch_of({code, {"version.py", "hip = '6.2'"}}), "none");
}

TEST(Libtorch, TheLibraryWithTheKernelsCounts) {
  const Member code = {"lib/libtorch_cuda.so", library(fatbin_for(80))};
  EXPECT_EQ(torch_of({code, {"lib/libtorch_cuda_cu.so", library(fatbin_for(37))}}), "|11.0|3.7");
  EXPECT_EQ(torch_of({code, {"lib/libtorch_cuda_cu.so", elf({})}}), "|11.0|8.0");
  EXPECT_EQ(torch_of({{code.name, cut(code.data, 1)}}), "||");
  EXPECT_EQ(torch_of({{"lib/libtorch.so", elf({})}}), "none");
  EXPECT_EQ(
      torch_of({{"lib/torch_cuda.dll", dll({{".nv_fatb", fatbin_for(86)}})}}, Platform::kWindows),
      "||8.6");
}

TEST(Libtorch, AtenHasTheCommonestOfTheFirstArchLists) {
  Bytes code = fatbin_for(50);
  for (std::size_t i = 1; i < 4 * kAtenSample; ++i) code += fatbin_for(i < kAtenSample ? 80 : 90);
  EXPECT_EQ(torch_of({{"lib/libtorch_cuda.so", library(code)}}), "|11.0|8.0");
  const Bytes tie = fatbin_for(80) + fatbin(entry(kCubin, 80, cubin(80)) + entry(kPtx, 80, ""));
  EXPECT_EQ(torch_of({{"lib/libtorch_cuda.so", library(tie)}}), "|11.0|8.0+PTX");
}

}  // namespace
}  // namespace torch_arch_guard::make
