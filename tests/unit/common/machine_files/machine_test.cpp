// These tests cover GPU names, driver versions, CUDA_VISIBLE_DEVICES and machine files.
#include "builders.hpp"
#include "common/machine_files/machine_file.hpp"
#include "runtime/machine/visibility.hpp"

namespace torch_arch_guard {
namespace {

std::string capabilities(const std::vector<Device>& devices) {
  Strings list;
  for (const Device& device : devices)
    list.push_back(to_string(device.capability.value_or(Arch{})));
  return join(list, " ");
}

TEST(GpuNames, AsUsersAndNvidiaSmiWriteThem) {
  const char* const cases[][2] = {
      {"rtx3090", "8.6"},
      {"NVIDIA GeForce RTX 3090", "8.6"},
      {"1080 Ti", "6.1"},
      {"gtx1080ti", "6.1"},
      {"Tesla K40m", "3.5"},
      {"A800", "8.0"},
      {"Orin", "8.7"},
      {"Orin (nvgpu)", "8.7"},
      {"Jetson Nano", "5.3"},
      {"Jetson Orin Nano Super", "8.7"},
      {"GT 730", "2.1 3.5"},
      {"GT 730M", "3.0 3.5"},
      {"GTX 780", "3.5"},
      {"GTX 780M", "3.0"},
      {"GTX 580", "2.0"},
      {"NVIDIA A100-SXM4-80GB", "8.0"},
      {"NVIDIA A100 80GB PCIe MIG 1g.10gb", "8.0"},
      {"A10", "8.6"},
      {"NVIDIA A10-24Q", "8.6"},
      {"GRID V100-16Q", "7.0"},
      {"RTX A1000 Laptop GPU", "8.6"},
      {"Tesla V100-SXM2-16GB", "7.0"},
      {"NVIDIA H100 80GB HBM3", "9.0"},
      {"NVIDIA GH200 480GB", "9.0"},
      {"Quadro RTX 6000", "7.5"},
      {"RTX 6000 Ada Generation", "8.9"},
      {"Quadro 6000", "2.0"},
      {"NVIDIA RTX PRO 6000 Blackwell Server Edition", "12.0"},
      {"Quadro RTX A6000", "8.6"},
      {"GeForce GTX 1650 with Max-Q Design", "7.5"},
      {"RTX 4070 Ti SUPER", "8.9"},
      {"T4", "7.5"},
      {"TITAN X", "5.2 6.1"},
      {"GTX TITAN X", "5.2"},
      {"NVIDIA TITAN X (Pascal)", "6.1"},
      {"TITAN V", "7.0"},
      {"GeForce\xC2\xAE RTX\xE2\x84\xA2 5090", "12.0"},
      {"GB10", "12.1"},
      {"sm_86", "8.6"},
      {"SM90a", "9.0"},
      {"120", "12.0"},
      {"730", "2.1 3.5"},
      {"1080", "6.1"},
      {"GTX 750", "5.0"},
      {"GTX 580 1.5GB", "2.0"},
      {"A100.80GB", "8.0"},
      {"MX150", "6.1"},
      {"RTX 6000 Blackwell", "12.0"},
      {"Jetson Nano Super", "8.7"},
      {"RTX Titan", "7.5"},
      {"NVIDIA A100-PG509-200", "8.0"},
      {"GPU 0: Tesla T4 (UUID: GPU-12ab)", "7.5"},
      {"01:00.0 VGA compatible controller: NVIDIA Corporation GK208B [GeForce GT 710] (rev a1)",
       "3.5"},
      {"Blackwell B200", "10.0"},
      {"(8, 6)", "8.6"},
      {"Tesla T4", "7.5"},
      {"NVIDIA L40S", "8.9"},
  };
  for (const auto& [name, expected] : cases) {
    EXPECT_EQ(error_of([&, name = name, expected = expected] {
                EXPECT_EQ(capabilities(find_gpus(name, "test")[0]), expected) << name;
              }),
              "no error");
  }
}

TEST(GpuNames, UnknownOnesGetSuggestions) {
  EXPECT_THAT(error_of([] { find_gpu("RTX 3095", "--gpu"); }), HasSubstr("Did you mean RTX 3090?"));
  EXPECT_THAT(error_of([] { find_gpu("GTX 3090", "--gpu"); }), HasSubstr("Did you mean RTX 3090?"));
  EXPECT_THAT(error_of([] { find_gpu("Radeon RX 7900", "--gpu"); }), HasSubstr("--gpu: \"Radeon"));
  EXPECT_THAT(error_of([] { find_gpus("8,6", "--gpu"); }),
              HasSubstr("is not a compute capability"));
}

TEST(Driver, VersionsOfBothSystemsAndCudaVersions) {
  const char* const cases[][2] = {
      {"472.12", "11.4"}, {"470.256.02", "11.4"}, {"r535", "12.2"},
      {"537.13", "12.2"}, {"565.57", "12.7"},     {"CUDA 12.4", "12.4"},
      {"11", "11.0"},     {"430.64", "10.1"},     {"nvidia-driver-535-server", "12.2"},
      {"470.xx", "11.4"}};
  for (const auto& [text, cuda] : cases)
    EXPECT_EQ(parse_driver(text, "").cuda, version(cuda)) << text;
  EXPECT_EQ(parse_driver("700.1", "").cuda, std::nullopt);
  for (const char* text : {"new", "", "53", "535y", "-1"}) {
    EXPECT_THAT(error_of([&] { parse_driver(text, "X"); }), HasSubstr("not a driver version"))
        << text;
  }
}

TEST(Visibility, FollowsCudasRules) {
  const std::vector<Device> pci = {
      {0, "", cc("6.1"), "GPU-aa1"}, {0, "", cc("8.6"), "GPU-aa2"}, {0, "", cc("7.5"), "GPU-b"}};
  const char* const cases[][2] = {
      {"", ""},         {"-1", ""},      {"2,0", "7.5 6.1"}, {" 1 , 0", "8.6 6.1"},
      {"0,7,1", "6.1"}, {"0,,1", "6.1"}, {"0,x,1", "6.1"},   {"0,0", ""},
      {"GPU-b", "7.5"}, {"GPU-aa", ""},  {"NoDevFiles", ""}, {"GPU-aa2,GPU-z,GPU-b", "8.6"},
  };
  for (const auto& [list, expected] : cases) {
    EXPECT_EQ(capabilities(visible_devices(pci, {list, true}).devices), expected) << list;
  }
  EXPECT_EQ(capabilities(visible_devices(pci, {}).devices), "8.6 7.5 6.1");
  EXPECT_EQ(visible_devices(pci, {"1", false}).alternatives.size(), 3U);
  EXPECT_THAT(visible_devices(pci, {"GPU-b", false}).alternatives, IsEmpty());
  EXPECT_TRUE(visible_devices(pci, {"MIG-unknown", false}).doubtful);
}

TEST(MachineFile, TheDriverRulesOutTheChipsThatItRetired) {
  EXPECT_EQ(capabilities(parse_machines("GeForce GT 730, 470.256.02").at(0).devices), "3.5");
  EXPECT_EQ(capabilities(parse_machines("GeForce GT 730, 390.157").at(0).devices), "2.1 3.5");
  EXPECT_EQ(capabilities(parse_machines("GeForce GT 730, 535.54").at(0).devices), "3.5");
}

}  // namespace
}  // namespace torch_arch_guard
