// These tests cover reading the archs from a project's nvcc flags.
#include "common/arch_plan/nvcc_flags.hpp"

#include <gtest/gtest.h>

#include <utility>

#include "common/arch_plan/spec.hpp"

namespace torch_arch_guard {
namespace {

TEST(NvccFlags, EveryFormMeansWhatItMeansToNvcc) {
  const std::pair<Strings, const char*> rows[] = {
      {{"-gencode", "arch=compute_80,code=sm_80"}, "8.0"},
      {{"-gencode arch=compute_80,code=sm_80"}, "8.0"},
      {{"-gencode=arch=compute_90a,code=sm_90a", "-gencode=arch=compute_90,code=compute_90"},
       "9.0a compute_90"},
      {{"--generate-code=arch=compute_86,code=[sm_86,compute_86]"}, "8.6+PTX"},
      {{"-gencode", R"(arch=compute_86,code=\"sm_86,compute_86\")"}, "8.6+PTX"},
      {{"-gencode", "code=sm_75,arch=compute_75"}, "7.5"},
      {{"-gencode", "arch=compute_50,code=sm_52"}, "5.2(5.0)"},
      {{"-gencode", "arch=compute_100f,code=sm_100"}, "10.0f"},
      {{"-arch=sm_80"}, "8.0+PTX"},
      {{"-arch=sm_90a"}, "9.0a+PTX compute_90"},
      {{"-arch", "compute_100f"}, "compute_100f compute_100"},
      {{"--gpu-architecture", "compute_80"}, "compute_80"},
      {{"-arch=compute_80", "-code=sm_80,sm_86"}, "8.0 8.6(8.0)"},
  };
  for (const auto& [flags, meaning] : rows) {
    const NvccFlags read = read_nvcc_flags(flags);
    const Spec found = parse_spec(read.spec, "the flags");
    const Spec expected = parse_spec(meaning, "the test");
    EXPECT_EQ(to_spec(found.images), to_spec(expected.images)) << join(flags, " ");
    EXPECT_TRUE(found.compiled_via == expected.compiled_via) << join(flags, " ");
    EXPECT_EQ(read.others, Strings());
  }
}

TEST(NvccFlags, OtherFlagsStayInOrder) {
  const NvccFlags read = read_nvcc_flags({"-O3", "-I/search", "-arch", "native", "-archive", ""});
  EXPECT_EQ(read.spec, "native");
  EXPECT_EQ(read.others, (Strings{"-O3", "-I/search", "-archive", ""}));
}

TEST(NvccFlags, AGencodeWithoutItsValueIsAnError) {
  EXPECT_THROW(read_nvcc_flags({"-gencode"}), Error);
  EXPECT_THROW(read_nvcc_flags({"-gencode", "sm_80"}), Error);
}

}  // namespace
}  // namespace torch_arch_guard
