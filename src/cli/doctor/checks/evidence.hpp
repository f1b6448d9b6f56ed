#pragma once

#include <cstdint>

/// What `doctor` goes by. No I/O.
namespace torch_arch_guard::doctor {

/// What `doctor` was given.
struct Given {
  bool report = false;
  bool error = false;
  bool local_options = false;  ///< those that name or run something on this machine
};

enum class Evidence : std::uint8_t {
  kThisMachine,
  kText,  ///< only what the report and the error say of another machine
};

/// A Mac is never the patient, so an error given there comes from another machine.
/// Throws Error if that leaves nothing to examine.
Evidence evidence_for(const Given& given, bool on_mac);

}  // namespace torch_arch_guard::doctor
