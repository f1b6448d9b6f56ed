// These tests check which GPU `pick` chooses, and the reason that it gives.

#include "cli/doctor/checks/pick.hpp"

#include "cli/doctor/checks/module_decision.hpp"
#include "cli/doctor/environments.hpp"

namespace torch_arch_guard::doctor {
namespace {

Environment t4_with(const Contents& code) { return environment("T4", {code}); }

TEST(Pick, AModuleThatOnlyCallsAtenKeepsTheGpu) {
  Contents code;
  Manifest& manifest = code.manifest.emplace();
  manifest.cpu_only = true;
  EXPECT_THAT(pick_device(t4_with(code)).reason, HasSubstr("was built without CUDA"));
  manifest.policy = Policy::kOff;
  EXPECT_TRUE(pick_device(t4_with(code)).device);
}

TEST(Pick, AMacIsNotToldToInstallADriver) {
  Environment env = environment("", {});
  env.machine.simulated = false;
  env.is_mac = true;
  const Pick pick = pick_device(env);
  EXPECT_FALSE(pick.device);
  EXPECT_EQ(pick.reason, "A Mac has no NVIDIA GPU.");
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
  code.units = binary({"8.6"}).units;
  env = t4_with(code);
  EXPECT_TRUE(decide_module(env, env.extensions[0]).refuse);
}

TEST(Pick, AStaleModuleAmongGoodOnesIsNamedAndItsGpuAvoided) {
  const std::vector<Contents> files = {binary({"7.5 8.6"}, "a"), binary({"7.5"}, "b")};
  const Environment env = environment("RTX 3090", files);
  const std::string expected = R"(A part of ops has no GPU code for this simulated machine.
  GPU 0    RTX 3090, compute capability 8.6
  b.abi3.so built for 7.5 with nvcc 13.0: cannot run
  libtorch 2.9.0 has 7.5 8.0 9.0 10.0 12.0: fine
Fix: rebuild ops from a clean build directory with
  TORCH_CUDA_ARCH_LIST="7.5;8.6")";
  EXPECT_EQ(pick_device(env).reason, expected);
  EXPECT_EQ(decide_module(env, env.extensions[0]).message, expected);
  EXPECT_FALSE(decide_module(env, env.extensions[0]).refuse);
  const Pick of_two = pick_device(environment("RTX 3090,T4", files));
  EXPECT_EQ(of_two.device.value_or(Device()).name, "T4");
  EXPECT_EQ(of_two.reason, "");
}

}  // namespace
}  // namespace torch_arch_guard::doctor
