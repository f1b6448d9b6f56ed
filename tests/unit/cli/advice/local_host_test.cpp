// These tests cover when `advise` may assume that the local host is the target machine.
#include "cli/advice/local_host.hpp"

#include "builders.hpp"

namespace torch_arch_guard {
namespace {

constexpr LocalHost kLinuxBox = {Platform::kLinux, false};
constexpr LocalHost kMac = {Platform::kLinux, true};

std::optional<PythonEnvironment> arm_python() {
  return PythonEnvironment{"/opt/own/python", {3, 9}, "", "aarch64", {}, {}, {}, ""};
}

Advice advice_on(const LocalHost& local_host, const PythonOptions& options) {
  Constraints constraints;
  const auto python = python_to_advise_for(local_host, options, arm_python, constraints);
  return advise({machine("H100", "580")}, python ? &*python : nullptr, constraints);
}

TEST(LocalHost, ALinuxHostIsTakenForTheTargetMachine) {
  const Advice advice = advice_on(kLinuxBox, {Platform::kLinux});
  EXPECT_EQ(advice.cpu, "aarch64");
  EXPECT_TRUE(advice.uses_python);
  EXPECT_EQ(advice_on(kLinuxBox, {Platform::kLinux, false, Version{3, 12}}).cpu, "aarch64");
}

TEST(LocalHost, NothingOfAMacGetsIntoTheAdvice) {
  const Advice advice = advice_on(kMac, {Platform::kLinux});
  EXPECT_EQ(advice.cpu, "x86_64");
  EXPECT_FALSE(advice.uses_python);
  EXPECT_EQ(advice.choices.at(0).command,
            advise({machine("H100", "580")}, nullptr).choices.at(0).command);

  const Advice versioned = advice_on(kMac, {Platform::kLinux, false, Version{3, 12}});
  EXPECT_EQ(versioned.cpu, "x86_64");
  EXPECT_THAT(versioned.choices.at(0).command, testing::StartsWith("python3.12 -m pip install"));
}

TEST(LocalHost, ALocalPythonCannotDescribeAnotherMachine) {
  const std::string start = "--python names a program on this machine, but ";
  const std::string fix = "\nFix: give --python-version in its place.";
  EXPECT_EQ(error_of([] { advice_on(kMac, {Platform::kLinux, true}); }),
            start + "a Mac has no NVIDIA GPU." + fix);
  EXPECT_EQ(error_of([] { advice_on(kLinuxBox, {Platform::kWindows, true}); }),
            start + "--os asks about another." + fix);
}

TEST(LocalHost, AGraceCpuOverridesTheLocalCpuButNotAnOption) {
  Constraints constraints;
  const auto x86_python = [] {
    return std::optional(PythonEnvironment{"python", {3, 9}, "", "x86_64", {}, {}, {}, ""});
  };
  python_to_advise_for(kLinuxBox, {Platform::kLinux, false, Version{3, 12}}, x86_python,
                       constraints);
  EXPECT_EQ(advise({machine("GH200")}, nullptr, constraints).cpu, "aarch64");
  EXPECT_EQ(advise({machine("GH200")}, nullptr, {"x86_64"}).cpu, "x86_64");
  EXPECT_EQ(advise({machine("12.1")}, nullptr, {"x86_64"}).cpu, "aarch64");
}

}  // namespace
}  // namespace torch_arch_guard
