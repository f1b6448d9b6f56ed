#include "runtime/machine/driver_version.hpp"

#include <optional>
#include <string>

#include "runtime/arch/releases.hpp"

namespace torch_arch_guard {

Driver parse_driver(std::string_view text, std::string_view origin) {
  const std::string lower = lowercase(plain_typography(text));
  std::string_view rest = lower;
  for (const char* prefix : {"", "nvidia", "driver", "cuda", "version", "r", "v"}) {
    take_prefix(rest, prefix);
    rest = trim(rest, " \t\r\n\"':-");
  }
  for (const char* suffix : {"-open", "-server", "xx", "x", "."}) take_suffix(rest, suffix);
  const std::optional<Version> version = parse_version(rest);
  const bool is_cuda = version && version->major >= 5 && version->major < 30 && version->minor < 20;
  const bool is_driver = version && is_driver_branch(version->major);
  if ((!is_cuda && !is_driver) || rest.find_first_not_of("0123456789.") != std::string::npos) {
    fail({origin, ": ", quote(text), " is not a driver version.\nFix: give it as nvidia-smi shows ",
          "it, such as 535.104.05, or give its CUDA version, such as 12.2."});
  }
  if (is_cuda) return {{""}, version};
  return {{std::string(rest)}, cuda_of_driver_branch(version->major)};
}

}  // namespace torch_arch_guard
