// This table maps Jetson chips to compute capabilities: {chip, compute capability}. The chip is the
// number after "nvidia,tegra" in the device tree's "compatible" property.
// The rows are model-labelled, after the Linux kernel's device trees and NVIDIA's GPU list.
// clang-format off
{124, 32},   // TK1
{210, 53},   // Nano, TX1
{186, 62},   // TX2
{194, 72},   // Xavier
{234, 87},   // Orin
{264, 110},  // Thor
