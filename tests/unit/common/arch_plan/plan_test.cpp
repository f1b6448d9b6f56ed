// These tests cover choosing the archs and the toolkit of a build, and verifying its manifest.
#include "common/arch_plan/plan.hpp"

#include "builders.hpp"
#include "common/arch_plan/choose_toolkit.hpp"
#include "common/arch_plan/verify.hpp"
#include "common/arch_plan/write_manifest.hpp"
#include "common/machine_files/machine_file.hpp"

namespace torch_arch_guard {
namespace {

Toolkit nvcc_11_0() { return toolkit("11.0", "3.5 3.7 5.0 5.2 6.0 6.1 7.0 7.5 8.0"); }
Toolkit nvcc_11_8() { return toolkit("11.8", "3.5 3.7 5.0 6.0 6.1 7.0 7.5 8.0 8.6 8.7 8.9 9.0"); }
Toolkit nvcc_12_9() { return toolkit("12.9", "5.0 7.0 7.5 8.0 8.6 8.7 9.0 10.0 10.1 10.3 12.0"); }
Toolkit nvcc_13() { return toolkit("13.0", "7.5 8.0 8.6 8.7 8.9 9.0 10.0 10.3 11.0 12.0 12.1"); }

Request ask(const char* spec, Rule rule = Rule::kUser) { return {{{rule, "LIST", spec}}, ""}; }

std::string archs(const Request& request, const Machine& where, const Toolkit& nvcc,
                  const Libtorch* torch = nullptr) {
  try {
    return to_spec(make_plan(request, where, nvcc, torch).images);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Plan, FollowsThePrecedence) {
  const Libtorch torch = libtorch("2.9", "13.0", "7.0 7.5 8.0 8.6 12.0");
  const Request both = {
      {{Rule::kUser, "A", " "}, {Rule::kEnvironment, "B", "8.0"}, {Rule::kProject, "C", "9.0"}},
      ""};
  EXPECT_EQ(archs(both, machine("8.6"), nvcc_13(), &torch), "8.0");
  EXPECT_EQ(archs({}, machine("8.6 7.5 8.6"), nvcc_13(), &torch), "7.5 8.6+PTX");
  EXPECT_EQ(archs({}, {}, nvcc_13(), &torch), "7.5 8.0 8.6 12.0+PTX");
  EXPECT_EQ(archs({}, {}, nvcc_13()), "7.5 8.0 9.0 10.0 11.0 12.0+PTX");
  EXPECT_EQ(archs({}, machine("GB10"), nvcc_13()), "12.1+PTX");
}

TEST(Plan, ExpandsKeywords) {
  const Libtorch torch = libtorch("2.9", "13.0", "7.0 8.0 9.0+PTX");
  EXPECT_EQ(archs(ask("torch"), machine("8.0"), nvcc_13(), &torch), "8.0 9.0+PTX");
  EXPECT_EQ(archs(ask("native 9.0a"), machine("8.6"), nvcc_13()), "8.6+PTX 9.0a");
  EXPECT_EQ(archs(ask("all"), {}, nvcc_13()),
            "7.5 8.0 8.6 8.7 8.9 9.0 10.0 10.3 11.0 12.0+PTX 12.1");
  EXPECT_EQ(archs(ask("All-Major"), {}, nvcc_11_0()), "3.5 5.0 6.0 7.0 8.0+PTX");
  EXPECT_EQ(archs(ask("Common"), {}, nvcc_13()), "7.5 8.0 8.6 8.9 9.0 10.0 12.0+PTX");
  EXPECT_EQ(archs(ask("10.0 10.0f"), {}, nvcc_13()), "10.0f");
  EXPECT_THAT(archs(ask("torch"), {}, nvcc_13()), HasSubstr("no CUDA libtorch"));
}

TEST(Plan, SupportsAGpuNewerThanNvcc) {
  const Plan plan = make_plan({}, machine("RTX 3090"), nvcc_11_0(), nullptr);
  EXPECT_EQ(to_spec(plan.images), "8.0+PTX");
  EXPECT_THAT(plan.notices, ElementsAre("nvcc 11.0 does not know 8.6, so that GPU gets sm_80"));
  EXPECT_EQ(archs({}, machine("12.0"), nvcc_11_8()), "compute_90");
  EXPECT_EQ(archs({}, machine("11.0"), nvcc_12_9()), "10.1+PTX");
}

TEST(Plan, StopsWithTheFix) {
  const std::string compiler = kOnWindows ? " with Visual Studio 2022" : " with g++ 11 or older";
  EXPECT_EQ(
      archs({}, machine("3.5"), toolkit("13.0", "7.5 8.0")),
      "nvcc 13.0 cannot build for 3.5 (a GPU here). It builds 7.5 8.0.\nFix: install CUDA 11.8" +
          compiler + ", or hide that GPU with CUDA_VISIBLE_DEVICES.");
  EXPECT_THAT(archs(ask("12.0"), {}, nvcc_11_8()), HasSubstr("install CUDA 12.8 or newer"));
  EXPECT_THAT(archs(ask("9.0a"), {}, nvcc_11_8()), HasSubstr("install CUDA 12.0 or newer"));
  const Libtorch torch = libtorch("1.13.1", "11.7", "3.7 7.0");
  EXPECT_EQ(
      archs({}, {}, nvcc_12_9(), &torch),
      "nvcc 12.9 cannot build for torch 1.13.1, which uses CUDA 11.7: the major versions differ."
      "\nFix: install CUDA 11.7" +
          compiler + ", or install a torch for CUDA 12.");
  EXPECT_THAT(archs({}, machine("3.5", "472.12"), nvcc_11_8(), &torch),
              HasSubstr("libtorch 1.13.1 has 3.7 7.0, and so no code for the GPUs here (3.5)"));
  EXPECT_THAT(archs({}, machine("2.1"), nvcc_11_8(), &torch), HasSubstr("use the CPU"));
  EXPECT_EQ(archs(ask("7.0"), machine("3.5"), nvcc_11_8(), &torch), "7.0");
  const Libtorch cpu = {{"2.9+cpu"}, std::nullopt, false, false, {}};
  EXPECT_THAT(archs({}, {}, nvcc_13(), &cpu), HasSubstr("torch 2.9+cpu is a CPU-only build"));
}

TEST(Plan, NoticesAnotherRuntimeOfTorchsMajor) {
  const Libtorch torch = libtorch("1.12.1", "10.2", "7.5");
  EXPECT_THAT(
      make_plan({}, machine("7.5"), toolkit("10.1", "7.5"), &torch).notices,
      ElementsAre(
          "nvcc 10.1 links another CUDA runtime than torch's 10.2, so the module may fail"));
}

TEST(Plan, AdvisesNoVariableThatMachineFilesOverride) {
  const Machine saved = merge_machines(parse_machines("Tesla K40m, 470.256.02"));
  EXPECT_THAT(archs({}, saved, nvcc_13()),
              testing::EndsWith(", or leave that GPU out of the machine files."));
  const Libtorch torch = libtorch("1.13.1", "11.7", "3.7 7.0");
  EXPECT_THAT(archs({}, saved, nvcc_11_8(), &torch),
              testing::EndsWith("\nTo build for another machine, name its machine file instead."));
  EXPECT_THAT(archs({}, machine("K40"), nvcc_11_8(), &torch),
              testing::EndsWith("\nTo build for another machine, set TORCH_ARCH_GUARD_GPUS=none."));
}

TEST(Plan, DropsInheritedArchsUnlessAGpuNeedsThem) {
  const Request inherited = ask("5.2 6.1 8.6+PTX", Rule::kEnvironment);
  EXPECT_EQ(archs(inherited, machine("8.6"), nvcc_13()), "8.6+PTX");
  EXPECT_THAT(archs(inherited, machine("6.1"), nvcc_13()), HasSubstr("cannot build for 6.1"));
  EXPECT_EQ(archs(ask("8.6 12.0+PTX", Rule::kEnvironment), {}, nvcc_11_8()), "8.6+PTX");
  EXPECT_THAT(archs(ask("3.5", Rule::kEnvironment), {}, nvcc_13()),
              HasSubstr("unset that variable"));
}

TEST(Plan, MinArchDropsUntilNoneIsLeft) {
  EXPECT_EQ(archs({{}, "8.0"}, machine("3.5 8.6"), nvcc_13()), "8.6+PTX");
  EXPECT_THAT(archs({{}, "8.0"}, machine("7.5"), nvcc_13()), HasSubstr("rules out all of 7.5"));
  EXPECT_THAT(archs({{}, "new"}, {}, nvcc_13()), HasSubstr("MIN_ARCH is \"new\""));
}

TEST(Plan, RespectsTheDriver) {
  EXPECT_THAT(make_plan({}, machine("3.5", "470"), nvcc_11_8(), nullptr).notices, IsEmpty());
  EXPECT_EQ(archs(ask("7.5+PTX"), machine("8.6", "535"), nvcc_12_9()), "7.5+PTX 8.6");
  EXPECT_EQ(archs(ask("7.5+PTX"), machine("8.6", "575"), nvcc_12_9()), "7.5+PTX");
  EXPECT_THAT(compression_flags(nvcc_12_9(), machine("7.0", "535")),
              ElementsAre("--compress-mode=speed"));
  EXPECT_THAT(compression_flags(nvcc_12_9(), machine("7.0", "550")), IsEmpty());
  EXPECT_THAT(compression_flags(nvcc_11_8(), machine("7.0", "470")), IsEmpty());
}

TEST(Plan, EmitsOneFlagPerImage) {
  EXPECT_THAT(
      gencode_flags(make_plan(ask("5.2(5.0) 8.0+PTX"), {}, nvcc_11_0(), nullptr)),
      ElementsAre("-gencode=arch=compute_50,code=sm_52", "-gencode=arch=compute_80,code=sm_80",
                  "-gencode=arch=compute_80,code=compute_80"));
}

TEST(SourceArchs, BuildForThePlannedGpusThatTheySupport) {
  const char* const cases[][3] = {
      {"7.5 8.6 9.0+PTX", "8.0+PTX", "8.6 9.0+PTX"},
      {"8.7", "8.0", "8.7"},
      {"8.7+PTX", "8.0+PTX", "8.7+PTX"},
      {"8.6+PTX 9.0", "8.0", "8.6"},
      {"8.6 9.0+PTX", "9.0a", "9.0a"},
      {"8.6 12.0+PTX", "9.0a", ""},
      {"10.3 12.0", "10.0f", "10.0f"},
      {"10.3", "10.0f 10.3a", "10.3a"},
      {"8.0 9.0", "8.0+PTX 9.0a", "8.0 9.0a"},
      {"8.0", "8.6 13.0f", ""},
      {"10.0 10.3", "10.0 10.0f", "10.0f"},
  };
  for (const auto& [planned, supported, expected] : cases) {
    const Plan plan = make_plan(ask(planned), {}, nvcc_13(), nullptr);
    EXPECT_EQ(to_spec(plan_for_sources(plan, supported, nvcc_13()).images), expected) << supported;
  }
}

TEST(ChooseToolkit, PrefersWhatRunsHereThenTorchsOwn) {
  const std::vector<Toolkit> installed = {nvcc_13(), nvcc_11_0(), nvcc_12_9(), nvcc_11_8()};
  const auto best = [&](const Machine& where, const Libtorch* torch) {
    return usable_toolkits(installed, {}, where, torch).at(0).release.text;
  };
  const Libtorch torch = libtorch("2.5.1", "11.8", "3.5 8.6");
  EXPECT_EQ(best(machine("8.6"), nullptr), "13.0");
  EXPECT_EQ(best(machine("8.6", "535"), nullptr), "12.9");
  EXPECT_EQ(best(machine("3.5", "470"), &torch), "11.8");
  EXPECT_THAT(usable_toolkits(installed, {}, machine("2.1"), nullptr), IsEmpty());
}

TEST(Verify, AnyDifferenceIsReported) {
  Manifest manifest;
  manifest.isa = version("9.0");
  manifest.images = images("7.5 8.6+PTX");
  const Images right = images("7.5 8.6+PTX", "13.0");
  EXPECT_THAT(manifest_differences(manifest, {right, images("7.5 8.6")}), IsEmpty());
  EXPECT_THAT(manifest_differences(manifest, {images("7.5 8.6")}),
              ElementsAre(HasSubstr("no fatbin has")));
  EXPECT_THAT(manifest_differences(manifest, {right, images("7.5")}),
              ElementsAre(HasSubstr("a fatbin has 7.5,")));
  EXPECT_THAT(manifest_differences(manifest, {images("7.5 8.6+PTX", "13.2")}),
              ElementsAre(HasSubstr("ISA 9.2")));
  manifest.prebuilt = Prebuilt::kOther;
  EXPECT_THAT(manifest_differences(manifest, {right, images("7.0 8.0+PTX")}), IsEmpty());
  EXPECT_EQ(manifest_differences(manifest, {right, images("8.0+PTX")}).size(), 1U);
}

// Released modules contain manifests like this one, which must stay readable. Never edit it.
TEST(Manifest, SchemaOneReadsWhole) {
  const std::string stored =
      R"({"schema": 1, "name": "m", "sass": ["sm_86"], "ptx": ["compute_86"], "groups": [{"name": "h", )"
      R"("sass": ["sm_90a"], "ptx": [], "optional": true, "external": false}], "ptx_isa": "9.0", )"
      R"("nvcc": "13.0.88", "torch": "2.9.0", "cxx11_abi": true, "rule": "detected", "policy": "warn", )"
      R"("cpu_only": false, "relocatable": true, "prebuilt": "nvidia", )"
      R"("static_libraries": true, "min_arch": "8.0"})";
  EXPECT_EQ(to_json(manifest_from_json(Json::parse(stored))).dump(), stored);
  EXPECT_EQ(manifest_from_json(Json::parse(R"({"schema": 1, "new": {}, "name": "x"})")).name, "x");
}

}  // namespace
}  // namespace torch_arch_guard
