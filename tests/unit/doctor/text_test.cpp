#include "builders.hpp"
#include "doctor/known_errors.hpp"
#include "doctor/redact.hpp"
#include "runtime/verdict/message.hpp"

namespace torch_arch_guard::doctor {
namespace {

TEST(Redact, HomesAndUsersButNoOtherWords) {
  const Identity jetson = {{"/home/nvidia"}, {"nvidia"}};
  EXPECT_EQ(redact("/home/nvidia/a:/home/nvidia2:/mnt/nvidia_env", jetson),
            "~/a:/home/nvidia2:/mnt/USER_env");
  EXPECT_EQ(redact("nvidia@host ran nvidia-smi", jetson), "USER@host ran nvidia-smi");
}

TEST(KnownErrors, CausesLeadInOrderOfLikelihood) {
  Findings findings = {{"driver-stub", Severity::kError, ""},
                       {"gpu-memory-full", Severity::kWarning, ""},
                       {"library-shadowed", Severity::kWarning, ""}};
  const auto found = explain_log("a\nGET was Unable to find an engine\nb", findings);
  EXPECT_EQ(found.at(0).line, "GET was Unable to find an engine");
  EXPECT_EQ(findings[0].id, "library-shadowed");
  EXPECT_TRUE(findings[1].explains_error);
  EXPECT_FALSE(findings[2].explains_error);
}

TEST(KnownErrors, IncludeTheGuardsOwnRefusals) {
  Manifest manifest;
  manifest.nvcc.text = "13.0";
  manifest.images = images("8.6");
  for (const Machine& where : {machine("7.5"), machine("8.6", "535")}) {
    const std::string refusal = message(judge(manifest, std::nullopt, where));
    Findings findings = {{"extension-no-code", Severity::kError, ""}};
    EXPECT_EQ(explain_log(refusal, findings).size(), 1U) << refusal;
    EXPECT_TRUE(findings[0].explains_error) << refusal;
  }
}

}  // namespace
}  // namespace torch_arch_guard::doctor
