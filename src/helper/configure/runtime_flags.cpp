#include "helper/configure/runtime_flags.hpp"

#include "common/util/strings.hpp"

namespace torch_arch_guard {

Strings runtime_flags(const Caller& caller) {
  Strings always =
      caller.msvc ? Strings{"/w", "/WX-", "/EHsc", "/utf-8", "/Gy", "/Gw", "/bigobj"}
                  : Strings{"-Os", "-w", "-fexceptions", "-ffunction-sections", "-fdata-sections"};
  // Under CMake, target properties supply the other flags below. /O1 is not among them, because it
  // conflicts with the /RTC1 of CMake's debug builds.
  if (caller.is_cmake) return always;
  return followed_by(always, caller.msvc
                                 ? Strings{"/std:c++17", "/O1", "/MD"}
                                 : Strings{"-std=c++17", "-fPIC", "-fno-lto", "-fvisibility=hidden",
                                           "-fvisibility-inlines-hidden"});
}

Strings runtime_link_flags(const Caller& caller) {
  return caller.msvc ? Strings() : Strings{"-ldl", "-lpthread", "-Wl,--gc-sections"};
}

}  // namespace torch_arch_guard
