#include "doctor/pick.hpp"

#include "builders.hpp"

namespace torch_arch_guard::doctor {
namespace {

Environment t4_with(const Contents& code) {
  Environment env;
  env.machine = machine("T4");
  env.machine.simulated = true;
  env.torch = libtorch("2.9.0", "13.0", "7.5 8.6");
  env.extensions.emplace_back().files.emplace_back().code = code;
  return env;
}

TEST(Pick, AModuleThatOnlyCallsAtenKeepsTheGpu) {
  Contents code;
  Manifest& manifest = code.manifest.emplace();
  manifest.cpu_only = true;
  EXPECT_THAT(pick_device(t4_with(code)).reason, HasSubstr("was built without CUDA"));
  manifest.policy = Policy::kOff;
  EXPECT_TRUE(pick_device(t4_with(code)).device);
}

TEST(Pick, CodeThatTheLinkerLeftOutDoesNotCount) {
  Contents code;
  Manifest& manifest = code.manifest.emplace();
  manifest.images = images("8.6");
  manifest.rule = Rule::kDetected;
  manifest.static_libraries = true;
  Environment env = t4_with(code);
  EXPECT_EQ(decide_module(env, env.extensions[0]).message, "");
  EXPECT_TRUE(pick_device(env).device);
  code.units.emplace_back();
  env = t4_with(code);
  EXPECT_TRUE(decide_module(env, env.extensions[0]).refuse);
}

}  // namespace
}  // namespace torch_arch_guard::doctor
