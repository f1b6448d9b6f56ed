#pragma once

#include <cstdint>
#include <string>

#include "helper/launcher/command.hpp"

/// Which way each source of a target went, for the line that ends its build.
namespace torch_arch_guard::compile {

enum class Way : std::uint8_t {
  kLean,
  kPrecompiled,  ///< lean too
  kNoUmbrella,
  kFellBack,
  kWouldDiffer,
  kOff,
  kUnprovedTorch,
  kUnprovedCompiler,
  kOwnPrecompiled,
  kOwnUmbrella,
  kNotPreprocessed,
  kNoRoom,
};

void record(const std::string& directory, const Command& command, Way way);
/// About the sources recorded since the last call. Empty if there are none.
std::string take_summary(const std::string& directory);

}  // namespace torch_arch_guard::compile
