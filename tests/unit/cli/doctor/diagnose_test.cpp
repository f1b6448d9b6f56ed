// These tests run doctor's checks on fake environments.

#include "cli/doctor/checks/restore_library.hpp"
#include "cli/doctor/checks/symbol_versions.hpp"
#include "cli/doctor/environments.hpp"

namespace torch_arch_guard::doctor {
namespace {

using testing::EndsWith;
using testing::StartsWith;

std::string summary(const Environment& env) {
  Strings problem_ids;
  for (const Finding& finding : problems(env)) {
    const Json json = to_json(finding);
    problem_ids.push_back(concat({json["severity"].text(), " ", json["id"].text()}));
  }
  return join(problem_ids, ", ");
}

std::string only_fix(const Environment& env) {
  const Findings found = problems(env);
  return found.size() == 1 ? found[0].fix : "not one problem: " + summary(env);
}

Environment with_nvcc(Environment env, const std::string& release, std::string_view archs) {
  env.tools.toolkit = toolkit(release, archs);
  return env;
}

TEST(Diagnose, ExtensionsAndTorchOnEachKindOfMachine) {
  const char* const cases[][3] = {
      {"8.6", "8.6", ""},
      {"8.6", "", ""},
      {"7.5+PTX", "8.6", "warning extension-jit"},
      {"7.5", "8.6", "error extension-no-code"},
      {"7.5", "7.5 8.6", "warning extension-some-gpus"},
      {"7.5", "6.1", "error torch-no-code"},
      {"7.5", "6.1 7.5", "warning torch-some-gpus"},
      {"7.5", "6.1 8.6", "error extension-no-code, warning torch-some-gpus"},
      {"8.7", "8.7", "warning torch-no-code"},
  };
  for (const auto& [archs, gpus, expected] : cases) {
    EXPECT_EQ(summary(environment(gpus, {binary({archs})})), expected) << archs << " on " << gpus;
  }
}

TEST(Diagnose, CausesComeBeforeTheirEffectsAndErrorsFirst) {
  Environment env = environment("8.6", {binary({"7.5+PTX"})});
  env.extensions[0].files[0].missing_symbols = {"_ZN2at4goneEv"};
  env.torch_import.missing = {{"libcudnn.so.9", "libtorch_cuda.so"}};
  EXPECT_EQ(summary(env),
            "error torch-missing-library, error extension-missing-symbol, warning extension-jit");
}

TEST(Diagnose, TheStateOfTorch) {
  Environment env = environment("8.6", {});
  env.machine.driver = parse_driver("535", "");
  EXPECT_EQ(summary(env), "error driver-too-old");
  env.torch = {{"2.9.0+cpu"}, std::nullopt, false, false, {}};
  EXPECT_EQ(summary(env), "error torch-cpu-only");
  env.torch.reset();
  EXPECT_EQ(summary(env), "warning torch-missing");
}

TEST(Diagnose, AGuardedCpuBuildBesideAGpu) {
  Contents file;
  Manifest& manifest = file.manifest.emplace();
  manifest.cpu_only = true;
  EXPECT_EQ(summary(environment("8.6", {file})), "warning extension-cpu-only");
  EXPECT_EQ(summary(environment("", {file})), "");
  EXPECT_EQ(summary(environment("8.6", {file, binary({"8.6"})})), "");
  manifest.policy = Policy::kOff;
  EXPECT_EQ(summary(environment("8.6", {file})), "");
}

TEST(Diagnose, AdvisesNoRebuildBelowMinArch) {
  Manifest manifest = built("8.6", "13.0");
  manifest.min_arch = cc("8.0");
  EXPECT_EQ(only_fix(environment("7.5", {guarded(manifest)})),
            "Use a newer GPU. ops needs compute capability 8.0 or higher, so rebuilding will not "
            "help.");
  EXPECT_THAT(only_fix(environment("7.5 9.0", {guarded(manifest)})),
              HasSubstr("--arch '8.6;9.0' "));
  EXPECT_THAT(only_fix(environment("7.5 8.6", {guarded(manifest)})), EndsWith("DEVICES=1"));
}

TEST(Diagnose, KeepsPtxInTheListThatItAdvises) {
  EXPECT_THAT(only_fix(environment("8.0", {binary({"8.6+PTX"})})), HasSubstr("'8.0;8.6+PTX' "));
  EXPECT_THAT(only_fix(environment("8.0", {binary({"compute_86"})})), HasSubstr("'8.0;8.6+PTX' "));
}

TEST(Diagnose, AdvisesOnlyWhatTheNvccHereBuildsOrNamesAnother) {
  const Environment old = environment("8.6", {binary({"6.1 7.0+PTX 7.5"}, "_ext", "12.1")});
  EXPECT_THAT(only_fix(with_nvcc(old, "13.0", "7.5 8.0 8.6")), HasSubstr("'7.5;8.6+PTX' "));

  Environment blackwell = environment("12.0", {binary({"9.0"}, "_ext", "12.8")});
  blackwell.torch = libtorch("2.8.0", "12.8", "9.0 12.0");
  EXPECT_THAT(only_fix(blackwell), StartsWith("Build ops again"));
  EXPECT_THAT(
      only_fix(with_nvcc(blackwell, "12.1", "8.0 9.0")),
      StartsWith("Install CUDA 12.8 to 12.9, and set CUDA_HOME to its directory. Build ops"));
}

TEST(Diagnose, ARebuildForEachShell) {
  Environment env = environment("8.6", {binary({"7.5"})});
  const std::string pip =
      "python -m pip install --no-deps --force-reinstall --no-build-isolation --no-cache-dir "
      "--no-binary ops ops==1.0";
  EXPECT_THAT(only_fix(env),
              EndsWith(":\n  torch-arch-guard run --arch '7.5;8.6' -- python -m pip install "
                       "--no-deps --force-reinstall --no-cache-dir --no-binary ops ops==1.0"));
  env.machine.platform = Platform::kWindows;
  EXPECT_THAT(only_fix(env),
              EndsWith(":\n  cmd:         set \"TORCH_CUDA_ARCH_LIST=7.5;8.6\" && " + pip +
                       "\n  PowerShell:  $env:TORCH_CUDA_ARCH_LIST = '7.5;8.6'; " + pip));
}

TEST(Diagnose, AnArchListIsExtendedOnlyByWhatTheNvccHereBuilds) {
  Environment env = with_nvcc(environment("8.6", {}), "13.0", "7.5 8.0 8.6");
  env.tools.arch_list = "6.1 7.5";
  EXPECT_THAT(only_fix(env), HasSubstr("7.5;8.6"));
  EXPECT_THAT(only_fix(env), testing::Not(HasSubstr("6.1")));
}

TEST(Diagnose, AnNvccSupportsAGpuThroughAnOlderArchOfItsGeneration) {
  Environment env = environment("8.9", {binary({"7.5"}, "_ext", "11.7")});
  env.torch = libtorch("1.13.1", "11.7", "7.5 8.6");
  for (const Environment& variant : {env, with_nvcc(env, "11.7", "7.5 8.0 8.6")}) {
    EXPECT_THAT(only_fix(variant),
                testing::AllOf(StartsWith("Build ops"), HasSubstr("'7.5;8.6' ")));
  }
}

TEST(Diagnose, AnotherMinorOfCuda10BuildsButIsAnotherRuntime) {
  Environment env = with_nvcc(environment("7.5", {}), "10.1", "7.0 7.5");
  env.torch = libtorch("1.12.1", "10.2", "7.5");
  env.tools.toolkit_variables = {{"PATH", "/cuda-10.1/bin", {10, 1}}};
  EXPECT_EQ(problems(env).at(0).message,
            "nvcc 10.1 builds extensions that may fail with this torch, which uses CUDA 10.2.");
}

TEST(Diagnose, AnOldTorchsDependenciesAreNotOnItsIndex) {
  Environment env = environment("8.6", {});
  env.torch = libtorch("1.12.1+cu113", "11.3", "8.6");
  EXPECT_THAT(restore_library(env, "libcudnn.so.8"),
              EndsWith("torch==1.12.1 --extra-index-url https://download.pytorch.org/whl/cu113"));
}

TEST(Diagnose, NvidiasWheelForOrinNeedsNumpy1) {
  Environment env = environment("8.7", {});
  env.python.installed.versions = {{"numpy", "2.1.0"}};
  env.torch = libtorch("2.5.0a0+872d972e41.nv24.08", "12.6", "8.7");
  EXPECT_EQ(summary(env), "error numpy");
  env.torch = libtorch("2.5.0", "12.6", "8.7");
  EXPECT_EQ(summary(env), "");
}

TEST(Diagnose, ALibraryPathEntryMayHaveATrailingSlash) {
  Environment env = environment("8.6", {});
  env.python.prefix = "/env";
  env.library_path = {"/opt/old/lib/"};
  EXPECT_THAT(
      symbol_version_fix(env, {"GLIBCXX_3.4.30", "a.so", "/opt/old/lib/libstdc++.so.6"}, ""),
      StartsWith("Take that directory off LD_LIBRARY_PATH:"));
}

TEST(Diagnose, ReplacingTorchFixesItsLibrariesButNotAVariable) {
  Environment env = environment("6.1", {});
  env.torch_import.unmet_symbols = {{"ncclCommRegister", "libtorch_cuda.so", "/o/libnccl.so.2"}};
  EXPECT_EQ(problems(env).at(1).fix, "Replacing torch replaces it too.");
  CudaLibrary& nccl = env.torch_import.cuda_libraries.emplace_back();
  nccl.path = "/o/libnccl.so.2";
  nccl.route = Route::kPreload;
  EXPECT_THAT(problems(env).at(1).fix, StartsWith("Stop preloading it:"));
}

TEST(Diagnose, NeverAdvisesACudaVersionThatHadNoToolkit) {
  Environment env = with_nvcc(environment("8.6", {}), "13.0", "7.5 8.0 8.6");
  env.torch.reset();
  env.machine.driver = parse_driver("565", "");
  env.tools.toolkit_variables = {{"PATH", "/cuda-13.0/bin", {13, 0}}};
  EXPECT_THAT(problems(env).back().fix, HasSubstr("install CUDA 12.6 with g++ 13 or older,"));
}

TEST(Diagnose, RecognisesGccsMessageForAGlibcClash) {
  Environment env = with_nvcc(environment("8.6", {}), "13.0", "7.5 8.0 8.6");
  env.tools.toolkit_variables = {{"PATH", "/cuda-13.0/bin", {13, 0}}};
  env.tools.compile_errors =
      "In file included from /usr/include/error.h:1:\n"
      "/usr/include/bits/mathcalls.h:79:1: error: declaration of 'double cospi(double) noexcept' "
      "has a different exception specifier\n";
  EXPECT_THAT(problems(env).at(0).message, HasSubstr("conflicts with CUDA's headers"));
}

TEST(Diagnose, OnlyCondasOwnCxxLibraryIsUpdatedByConda) {
  Environment env = environment("8.6", {});
  env.python.prefix = "/env";
  const auto fix = [&](const std::string& directory) {
    return symbol_version_fix(env, {"GLIBCXX_3.4.30", "a.so", directory + "/libstdc++.so.6"},
                              "Build.");
  };
  EXPECT_THAT(fix("/usr/local/lib64"), StartsWith("Build.\nOr, in a conda environment,"));
  EXPECT_THAT(fix("/opt/miniconda3/lib"), StartsWith("Update conda's copy"));

  env.python.installed.maker = Installer::kConda;
  EXPECT_THAT(fix("/env/bin/../lib"), StartsWith("Update conda's copy"));
  EXPECT_THAT(
      fix("/opt/gcc/lib64"),
      EndsWith("\n  CONDA_OVERRIDE_CUDA=13.0 conda install -p /env -c conda-forge libstdcxx-ng"
               "\n  export LD_PRELOAD=/env/lib/libstdc++.so.6"));
}

}  // namespace
}  // namespace torch_arch_guard::doctor
