// These tests cover whether a module's GPU code runs on a GPU, and the remedy if it does not.
#include "runtime/verdict/code.hpp"

#include "builders.hpp"
#include "runtime/verdict/remedy_text.hpp"

namespace torch_arch_guard {
namespace {

// Builds a Code from comma-separated arch lists. A leading ! makes a part essential, ? optional.
Code code(std::string_view parts) {
  Code result = {{}, version("13.3")};
  for (std::string_view part : split(parts, ",")) {
    const Need need = take_prefix(part, "!")   ? Need::kEssential
                      : take_prefix(part, "?") ? Need::kOptional
                                               : Need::kOrdinary;
    result.parts.push_back({images(part, "13.3"), need});
  }
  return result;
}

TEST(Code, TheStatusFollowsFromWhatEachPartIsNeededFor) {
  const char* const cases[][2] = {
      {"", "no_device_code"},      {"?9.0a", "no_device_code"},  {"?8.6", "native"},
      {"8.0,8.6", "native"},       {"8.6,7.5+PTX", "jit"},       {"8.6,?7.5+PTX", "native"},
      {"8.6,9.0", "partial"},      {"7.5+PTX,9.0", "partial"},   {"7.5,9.0", "incompatible"},
      {"!8.6,8.6,9.0", "partial"}, {"!9.0,8.6", "incompatible"}, {"!9.0,?8.6", "incompatible"},
  };
  for (const auto& [parts, status] : cases) {
    EXPECT_EQ(name_in(kStatusNames, judge_code(code(parts), cc("8.6"), {}).status), status)
        << parts;
  }
}

TEST(Code, TheDriverIsBlamedOnlyWhereANewerOneWouldHelp) {
  EXPECT_EQ(judge_code(code("7.5+PTX,9.0"), cc("8.6"), version("13.0")).outcome.fit,
            Fit::kPtxTooNew);
  EXPECT_EQ(judge_code(code("!7.5+PTX,!9.0"), cc("8.6"), version("13.0")).outcome.fit,
            Fit::kNoCode);
}

TEST(Package, AFileThatFailsBesideOneThatRuns) {
  const auto package_fit = [](const char* other, bool is_variant = false) {
    Package package = {"ops", {code("9.0"), code(other)}};
    package.files[1].is_variant = is_variant;
    const Machine hopper = machine("9.0");
    return judge(package, nullptr, hopper).devices.at(0).package_fit;
  };
  EXPECT_EQ(package_fit("8.6"), PackageFit::kStalePart);
  EXPECT_EQ(package_fit("8.6", true), PackageFit::kPartial);
  EXPECT_EQ(package_fit("10.0"), PackageFit::kPartial);
  EXPECT_EQ(package_fit("8.6+PTX"), PackageFit::kJit);
  EXPECT_EQ(package_fit(""), PackageFit::kNative);
}

TEST(Remedy, NamesTheToolkitsThatSuitTheGpusTheDriverAndTorch) {
  const char* const cases[][5] = {
      // The columns are the module's nvcc, the GPUs, the driver, torch's CUDA and the answer.
      {"11.8", "12.0", "", "", "CUDA 12.8 or newer: 12.0"},
      {"11.8", "12.0", "570", "", "CUDA 12.8 to 12.9: 12.0"},
      {"11.8", "12.0 6.1", "", "", "CUDA 12.8 to 12.9: 6.1;12.0"},
      {"13.0", "8.9", "535", "", "CUDA 12.9 or older: 8.9"},
      {"13.0", "7.2", "11.4", "", "CUDA 11.8 or older: 7.2"},
      {"11.8", "9.0", "", "13.0", "CUDA 13.0 or newer: 9.0"},
      {"13.0", "9.0", "", "13.0", ": 8.6;9.0"},
      {"13.0", "10.7", "", "", ": 8.6;10.3"},
      {"11.8", "10.7", "", "", "CUDA 13.4 or newer: 10.7"},
  };
  for (const auto& [nvcc, gpus, driver, cuda, expected] : cases) {
    const Package package = package_of(built("8.6", nvcc));
    const Machine where = machine(gpus, driver);
    const Libtorch torch = libtorch("2.9", cuda, gpus);
    const Remedy remedy = choose_remedy(judge(package, *cuda == '\0' ? nullptr : &torch, where));
    EXPECT_EQ(toolkit_text(remedy) + ": " + torch_arch_list(remedy.archs), expected) << gpus;
  }
}

TEST(Remedy, OffersNoDriverThatWouldDropAnotherGpuHere) {
  const Libtorch torch = libtorch("2.1", "12.1", "3.5 8.6");
  const Machine alone = machine("8.6", "470");
  const Machine mixed = machine("8.6 3.5", "470");
  EXPECT_EQ(choose_remedy(judge(torch, alone)).driver, version("12.0"));
  EXPECT_EQ(choose_remedy(judge(torch, mixed)).driver, std::nullopt);
}

}  // namespace
}  // namespace torch_arch_guard
