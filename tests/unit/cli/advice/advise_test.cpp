// These tests cover which torch builds `advise` recommends for a GPU, a driver and a Python.
#include "cli/advice/advise.hpp"

#include "builders.hpp"
#include "cli/advice/cudnn.hpp"
#include "cli/advice/nvrtc.hpp"
#include "cli/advice/published_wheels.hpp"
#include "runtime/verdict/remedy.hpp"

namespace torch_arch_guard {
namespace {

PythonEnvironment python(int minor, Version glibc = {2, 35}) {
  return {"python", {3, minor}, "", "x86_64", glibc, {}, {}, ""};
}

TEST(Advise, EveryChoiceRunsOnItsGpuUnderItsDriver) {
  int choices = 0;
  for (const char* gpu : {"3.5", "3.7", "5.2", "6.1", "7.0", "7.5", "8.9", "9.0", "12.0", "12.1"}) {
    for (const char* driver : {"390", "418", "470", "535", "570", "580", "610"}) {
      for (const int minor : {7, 9, 12, 15}) {
        const Machine here = machine(gpu, driver);
        const Version cuda = here.driver_cuda().value_or(Version{});
        const PythonEnvironment env = python(minor);
        const Advice advice = advise({here}, &env);
        if (contains(join(advice.notes, ""), "does not know")) continue;
        if (!advice.choices.empty()) {
          const Images& cudnn = advice.choices[0].build->cudnn_images;
          EXPECT_TRUE(outcome(cudnn, cc(gpu), std::nullopt).runs()) << advice.choices[0].command;
        }
        for (const Choice& choice : advice.choices) {
          SCOPED_TRACE(concat({gpu, " on ", driver, ": ", choice.command}));
          const TorchBuild& build = *choice.build;
          ++choices;
          EXPECT_EQ(outcome(build.torch, cc(gpu), cuda).fit, Fit::kNative);
          EXPECT_TRUE(driver_exists_for(cc(gpu), driver_floor(build.cuda)));
          const bool fits =
              env.version >= build.oldest_python && build.newest_python >= env.version;
          EXPECT_TRUE(fits || !advice.uses_python || contains(choice.command, "conda create"));
        }
      }
    }
  }
  EXPECT_GT(choices, 250);
}

TEST(Advise, TheTableCoversEveryMinorRelease) {
  for (const Version last : {Version{1, 13}, Version{2, 16}}) {
    for (Version release = {last.major, 0}; last >= release; ++release.minor) {
      const auto is_it = [&](const TorchBuild& build) {
        return build.read_from_binary && build.release() == release;
      };
      EXPECT_TRUE(std::any_of(torch_builds().begin(), torch_builds().end(), is_it))
          << to_string(release);
    }
  }
}

TEST(Advise, AnOldGlibcRulesOutNewWheels) {
  const PythonEnvironment centos7 = python(11, {2, 17});
  EXPECT_EQ(advise({machine("8.0", "535")}, &centos7).choices.at(0).build->torch.release.text,
            "2.6.0");
}

TEST(Advise, GpusThatShareNoBuildGetOneEach) {
  const Advice advice = advise({machine("K80", "470"), machine("12.0", "580")}, nullptr);
  ASSERT_EQ(advice.choices.size(), 2U);
  EXPECT_THAT(advice.notes, ElementsAre(HasSubstr("supports 3.7 and 12.0 at once")));
}

TEST(Advise, AGb10GetsArmBuilds) {
  const PythonEnvironment env = python(12);
  EXPECT_EQ(advise({machine("12.1", "580")}, &env).choices.at(0).build->cpu, "aarch64");
}

TEST(Advise, ADriverThatDroppedTheGpuIsReplaced) {
  const Advice advice = advise({machine("3.5", "535")}, nullptr);
  EXPECT_THAT(advice.notes, ElementsAre(HasSubstr("Install driver 470")));
  EXPECT_EQ(advice.choices.at(0).build->cuda.major, 11);
}

TEST(Advise, CudnnsCutOffsAgreeWithTheBinaries) {
  int compared = 0;
  for (const TorchBuild& build : torch_builds()) {
    if (build.cudnn.empty() || build.cuda.major > 12) continue;
    ++compared;
    EXPECT_EQ(to_string(oldest_gpu_of_cudnn(parse_version(build.cudnn).value_or(Version{}))),
              to_string(build.cudnn_images.at(0).arch))
        << build.cudnn;
  }
  EXPECT_GT(compared, 10);
}

TEST(Advise, OnlyACompanionForOneTorchFollowsItsPatch) {
  TorchBuild build;
  build.torch.release.text = "2.9.0";
  build.torchvision = "0.24.0";
  EXPECT_EQ(companion_for(build, "torchvision", "2.9.1"), "0.24.1");
  build.torch.release.text = "2.16.0";
  build.torchvision = "0.29.2";
  build.torchaudio = "2.11.1";
  EXPECT_EQ(companion_for(build, "torchvision", "2.16.1"), "0.29.2");
  EXPECT_EQ(companion_for(build, "torchaudio", "2.16.1"), "2.11.1");
}

TEST(Advise, NvrtcRejectsANewerGpuUnlessTorchCapsTheArch) {
  EXPECT_FALSE(nvrtc_accepts("2.10.0", {12, 8}, cc("10.3")));
  EXPECT_FALSE(nvrtc_accepts("2.10.0", {12, 8}, cc("12.1")));
  EXPECT_TRUE(nvrtc_accepts("2.10.0", {12, 8}, cc("12.0")));
  EXPECT_TRUE(nvrtc_accepts("2.8.0", {12, 9}, cc("10.3")));
  EXPECT_FALSE(nvrtc_accepts("2.16.0", {13, 2}, cc("10.7")));
  EXPECT_FALSE(nvrtc_accepts("1.12.1", {11, 6}, cc("8.9")));
  EXPECT_TRUE(nvrtc_accepts("1.13.0", {11, 6}, cc("8.9")));
  EXPECT_FALSE(nvrtc_accepts("1.7.0", {11, 0}, cc("8.6")));
  EXPECT_TRUE(nvrtc_accepts("1.7.1", {11, 0}, cc("8.6")));
}

TEST(Advise, ABuildWhoseNvrtcRejectsTheGpuNeverComesBeforeOneThatWorks) {
  int partial = 0;
  for (const char* gpu : {"8.6", "8.9", "10.3", "10.7", "12.0", "12.1"}) {
    for (const char* driver : {"525", "575", "580"}) {
      for (const char* pin : {"", "1.7.0", "1.12", "1.13", "2.7", "2.8", "2.10"}) {
        for (const int minor : {9, 12}) {
          SCOPED_TRACE(concat({gpu, " on ", driver, " with torch ", pin}));
          const PythonEnvironment env = python(minor);
          const Advice advice = advise({machine(gpu, driver)}, &env, {"", pin});
          bool any_works = false;
          for (const Choice& choice : advice.choices) {
            const bool works = nvrtc_accepts(choice.torch, choice.build->cuda, cc(gpu));
            EXPECT_EQ(choice.nvrtc_rejects.empty(), works);
            EXPECT_NE(contains(join(choice.notes, ""), "NVRTC"), works);
            any_works = any_works || works;
            partial += works ? 0 : 1;
          }
          if (advice.choices.empty()) continue;
          EXPECT_EQ(advice.choices[0].nvrtc_rejects.empty(), any_works);
          EXPECT_NE(contains(join(advice.notes, ""), "NVRTC"), any_works);
        }
      }
    }
  }
  EXPECT_GT(partial, 20);
}

TEST(Advise, MaxwellOnWindowsSkipsTheBuildsThatStartAtPascal) {
  const PythonEnvironment env = python(9);
  for (const char* gpu : {"GTX 970", "6.0"}) {
    const Machine here = on_windows(machine(gpu, "580"));
    EXPECT_EQ(advise({here}, &env).choices.at(0).torch, "2.7.1");
    EXPECT_THAT(advise({here}, &env, {"", "2.8"}).choices, IsEmpty());
    EXPECT_THAT(advise({here}, &env, {"", "2.9"}).choices, IsEmpty());
    EXPECT_THAT(advise({here}, &env, {"", "2.10"}).choices, testing::Not(IsEmpty()));
  }
  EXPECT_EQ(advise({on_windows(machine("6.1", "580"))}, &env).choices.at(0).torch, "2.8.0");
}

TEST(Advise, UvIsToldToAcceptTheFileNamesOfJetPacksWheels) {
  const auto command = [](int minor, Installer maker, const char* torch) {
    PythonEnvironment env = python(minor);
    env.cpu = "aarch64";
    env.torch = torch;
    env.installed.maker = maker;
    env.installed.has_pip = maker != Installer::kUv;
    return advise({machine("8.7", "12.6")}, &env).choices.at(0).command;
  };
  // The commands install in place, over a damaged torch, and in a new environment.
  for (const std::string& text :
       {command(10, Installer::kUv, ""), command(10, Installer::kUv, "/torch"),
        command(12, Installer::kUv, "")}) {
    const std::string rest = replaced(text, "UV_SKIP_WHEEL_FILENAME_CHECK=1 uv pip install ", "");
    EXPECT_NE(rest, text);
    EXPECT_FALSE(contains(rest, "pip install")) << text;
  }
  EXPECT_FALSE(contains(command(10, Installer::kPip, ""), "UV_"));
}

TEST(Advise, APublishedWheelHasTheCxxAbiOfTheInstalledTorch) {
  const auto is_offered = [](const char* name, const char* version, const char* torch, Version cuda,
                             std::optional<bool> abi) {
    const torch_arch_guard::Setup setup = {python(11), machine("8.6", "580"),
                                           Libtorch{{torch}, cuda, false, true, {}}, abi};
    Origin origin;
    origin.name = name;
    origin.version = version;
    return published_wheel(setup, origin).has_value();
  };
  EXPECT_TRUE(is_offered("xformers", "0", "2.6.0+cu124", {12, 4}, false));
  EXPECT_FALSE(is_offered("xformers", "0", "2.6.0+cu126", {12, 6}, true));
  EXPECT_FALSE(is_offered("xformers", "0", "2.6.0+cu126", {12, 6}, std::nullopt));
  EXPECT_TRUE(is_offered("xformers", "0", "2.7.1+cu126", {12, 6}, std::nullopt));
  EXPECT_FALSE(is_offered("xformers", "0", "2.7.1", {12, 6}, false));
  EXPECT_TRUE(is_offered("xformers", "0", "2.10.0+cu128", {12, 8}, true));
  EXPECT_TRUE(is_offered("torch_scatter", "2.1.2", "2.6.0+cu126", {12, 6}, true));
  EXPECT_FALSE(is_offered("torch_scatter", "2.1.2", "2.5.1", {12, 4}, true));
  EXPECT_TRUE(is_offered("mmcv", "2.2.0", "2.4.1", {12, 1}, false));
  EXPECT_FALSE(is_offered("mmcv", "2.2.0", "2.4.1", {12, 1}, true));
}

TEST(Advise, WindowsGetsOnlyItsOwnWheels) {
  PythonEnvironment env = python(11);
  env.executable = "C:/my env/python.exe";
  const Advice pascal = advise({on_windows(machine("GTX 1080", "472.12"))}, &env);
  ASSERT_THAT(pascal.choices, testing::Not(IsEmpty()));
  EXPECT_EQ(pascal.choices[0].toolkit, "install CUDA 11.8 with Visual Studio 2022");
  EXPECT_EQ(pascal.choices[0].command_lines, R"(
  cmd:         "C:\my env\python.exe" -m pip install torch==2.7.1+cu118 torchvision==0.22.1+cu118 torchaudio==2.7.1+cu118 --index-url https://download.pytorch.org/whl/cu118
  PowerShell:  & "C:\my env\python.exe" -m pip install torch==2.7.1+cu118 torchvision==0.22.1+cu118 torchaudio==2.7.1+cu118 --index-url https://download.pytorch.org/whl/cu118)");

  const Advice kepler = advise({on_windows(machine("3.0", "472.12"))}, nullptr);
  EXPECT_THAT(kepler.choices, IsEmpty());
  EXPECT_THAT(kepler.notes, ElementsAre("No prebuilt torch is known for 3.0 on Windows."));
  EXPECT_THAT(kepler.source.value_or(SourceBuild()).command_lines, testing::EndsWith(R"(
  cmd:         set "TORCH_CUDA_ARCH_LIST=3.0" && python -m pip install --no-build-isolation -v .
  PowerShell:  $env:TORCH_CUDA_ARCH_LIST = '3.0'; python -m pip install --no-build-isolation -v .)"));
}

}  // namespace
}  // namespace torch_arch_guard
