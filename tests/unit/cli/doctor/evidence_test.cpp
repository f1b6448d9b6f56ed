// These tests check when doctor examines the local machine, and when only pasted text.

#include "cli/doctor/checks/evidence.hpp"

#include "builders.hpp"

namespace torch_arch_guard::doctor {
namespace {

constexpr Given kReport = {true, false, false};
constexpr Given kError = {false, true, false};
constexpr Given kErrorAndRun = {false, true, true};

TEST(Evidence, OnlyAReportIsAboutAnotherMachine) {
  EXPECT_EQ(evidence_for(kReport, false), Evidence::kText);
  for (const Given& given : {Given(), kError, kErrorAndRun}) {
    EXPECT_EQ(evidence_for(given, false), Evidence::kThisMachine);
  }
}

TEST(Evidence, OnAMacAnErrorIsAboutAnotherMachineToo) {
  EXPECT_EQ(evidence_for(kReport, true), Evidence::kText);
  EXPECT_EQ(evidence_for(kError, true), Evidence::kText);
}

TEST(Evidence, AMacIsNotExamined) {
  const std::string fix =
      "\nFix: run doctor on the machine with the GPU. Or give that machine's log with --error, or "
      "its output of python -m torch.utils.collect_env with --report.";
  EXPECT_EQ(error_of([] { evidence_for({}, true); }),
            "a Mac has no NVIDIA GPU, so doctor cannot examine it." + fix);
  EXPECT_EQ(
      error_of([] { evidence_for(kErrorAndRun, true); }),
      "a Mac has no NVIDIA GPU, so doctor cannot examine it, as --python, --module and --run ask." +
          fix);
}

}  // namespace
}  // namespace torch_arch_guard::doctor
