// These tests cover how the switches that turn a project's GPU code on or off are recognised.

#include "common/arch_plan/switches.hpp"

#include <cstdlib>
#include <string_view>

#include "argv.hpp"
#include "builders.hpp"

namespace torch_arch_guard {
namespace {

TEST(Switches, AreClassifiedByName) {
  for (const char* name : {"FORCE_CUDA", "WITH_CUDA", "MMCV_USE_CUDA"}) {
    EXPECT_EQ(kind_of_switch(name), SwitchKind::kGpuCode) << name;
  }
  for (const char* name : {"DONT_USE_CUDA", "BUILD_NO_CUDA", "MAMBA_SKIP_CUDA_BUILD", "cpu-only",
                           "FORCE_ONLY_CPU", "DO_NOT_BUILD_CUDA", "WITHOUT_CUDA"}) {
    EXPECT_EQ(kind_of_switch(name), SwitchKind::kCpuOnly) << name;
  }
  for (const char* name : {"ROCM_FORCE_BUILD", "XPU_FORCE_BUILD", "USE_CUDA_GRAPHS", "CUDA_HOME",
                           "NO_FORCE_BUILD", "TESTS_USE_CUDA", "MISUSE_CUDA"}) {
    EXPECT_EQ(kind_of_switch(name), SwitchKind::kNone) << name;
  }
  EXPECT_EQ(kind_of_switch("MAMBA_FORCE_BUILD"), SwitchKind::kBuild);
}

TEST(Switches, AnOptionCanAskForACpuOnlyBuild) {
  const auto asked = [](std::string_view line) {
    return switch_for_cpu(settings_in(argv_of(line)));
  };
  EXPECT_EQ(asked("cmake -DWITH_CUDA:BOOL=OFF .."), "WITH_CUDA");
  EXPECT_EQ(asked("cmake -D CPU_ONLY=1 .."), "CPU_ONLY");
  EXPECT_EQ(asked("cmake -DWITH_GPU=OFF"), "WITH_GPU");
  EXPECT_EQ(asked("cmake -DUSE_CUDA_GRAPHS=0 -DBUILD_CUDA_EXT=0"), "BUILD_CUDA_EXT");
  EXPECT_EQ(asked("python setup.py install --cpu_only"), "cpu_only");
  EXPECT_EQ(asked("cmake -DWITH_CUDA=ON -DCPU_ONLY=no -DWITH_TESTS=OFF --fresh"), "");
}

TEST(Switches, VariablesAboutExtensionsMayExplainAMissingExtension) {
  const Strings names = {"MMCV_WITH_OPS",  "BUILD_EXT",  "WITH_EXTS",
                         "CUDA_EXTENSION", "EXTENSIONS", "BUILD_KERNELS",
                         "FORCE_COMPILE",  "PRECOMPILE", "BUILD_NORM_KERNELS"};
  EXPECT_EQ(switches_for_extensions(names), names);
}

TEST(Switches, OnlyAWholeWordMakesAVariableAboutExtensions) {
  EXPECT_THAT(switches_for_extensions({"MAX_JOBS", "EXTRA_FLAGS", "LOOPS", "CXX_COMPILER", ""}),
              IsEmpty());
}

// Sets an environment variable to "1", or removes it.
void set_switch(const char* name, bool is_set) {
#ifdef _WIN32
  _putenv_s(name, is_set ? "1" : "");
#else
  if (is_set) {
    setenv(name, "1", 1);
  } else {
    unsetenv(name);
  }
#endif
}

TEST(Switches, ANegativeVariableExplainsAMissingExtensionOnlyIfItIsSet) {
  for (const char* name : {"TAG_NO_EXT", "TAG_SKIP_KERNELS", "TAG_DISABLE_OPS",
                           "TAG_WITHOUT_EXTENSIONS", "TAG_NOCOMPILE"}) {
    set_switch(name, true);
    EXPECT_THAT(switches_for_extensions({name}), ElementsAre(name));
    set_switch(name, false);
    EXPECT_THAT(switches_for_extensions({name}), IsEmpty()) << name;
  }
}

}  // namespace
}  // namespace torch_arch_guard
