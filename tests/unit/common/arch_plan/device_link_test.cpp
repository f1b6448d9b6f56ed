// These tests cover which GPUs can run relocatable device code after its device link.
#include "common/arch_plan/device_link.hpp"

#include <vector>

#include "builders.hpp"
#include "common/arch_plan/verify.hpp"

namespace torch_arch_guard {
namespace {

const Image kSass80 = {ImageKind::kSass, {80}};
const Image kPtx80 = {ImageKind::kPtx, {80}};
const Image kLto80 = {ImageKind::kIntermediate, {80}};

TEST(DeviceLink, ThePtxOfLibcudadevrtAloneAllowsNoOtherGpu) {
  const Images devrt = {kSass80, {ImageKind::kSass, {121}}, {ImageKind::kPtx, {121}}};
  EXPECT_EQ(to_spec(with_ptx_of_inputs({kSass80}, {{kSass80}, devrt})), "8.0");
  EXPECT_EQ(to_spec(with_ptx_of_inputs({kSass80}, {devrt})), "8.0");
}

TEST(DeviceLink, AManifestWrittenFromAnLtoBuildHasOneListAndIsTrue) {
  const std::vector<Images> fatbins = {{kSass80}, {kPtx80, kLto80}};
  const Manifest manifest = manifest_as_built({}, fatbins);
  EXPECT_EQ(to_spec(manifest.images), "8.0+PTX");
  EXPECT_TRUE(manifest.groups.empty());
  EXPECT_EQ(manifest_differences(manifest, fatbins), Strings());
}

}  // namespace
}  // namespace torch_arch_guard
