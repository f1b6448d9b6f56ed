#include "helper/configure/stable_abi.hpp"

#include <algorithm>
#include <cstdlib>

#include "common/abi/stable_symbols.hpp"
#include "common/arch_plan/summary.hpp"

namespace torch_arch_guard {
namespace {

constexpr Version kFirstStableTorch = {2, 9};

// VersionMacro describes a macro that selects a stable ABI. Its value is an integer of `bytes`
// bytes, whose two highest bytes are the major and the minor version.
struct VersionMacro {
  std::string_view name;
  unsigned bytes;

  std::string value(Version version) const {
    return concat({"0x", hex_byte(static_cast<char>(version.major)),
                   hex_byte(static_cast<char>(version.minor)), std::string(2 * (bytes - 2), '0')});
  }

  // Returns the version that the last definition of the macro in `settings` selects, if there is
  // one.
  std::optional<Version> read(const std::string& settings) const {
    const std::string marker = concat({name, "="});
    const std::size_t at = settings.rfind(marker);
    if (at == std::string::npos) return std::nullopt;
    const unsigned long long top =
        std::strtoull(settings.c_str() + at + marker.size(), nullptr, 0) >> (8 * (bytes - 2));
    if (top == 0) return std::nullopt;
    return Version{static_cast<int>(top >> 8U), static_cast<int>(top & 0xFFU)};
  }
};
constexpr VersionMacro kTorchMacro = {"TORCH_TARGET_VERSION", 8};
constexpr VersionMacro kPythonMacro = {"Py_LIMITED_API", 4};

const char* option_name(const Caller& caller) {
  return caller.is_cmake ? "STABLE_ABI" : "stable_abi";
}

// Returns the torch version that the STABLE_ABI option names, or nothing for "default". Throws
// Error if the value is not a release that has a stable ABI.
std::optional<Version> requested_oldest_torch(const TargetRequest& request) {
  const std::string& text = request.stable_abi.oldest_torch;
  if (text == "default") return std::nullopt;
  const std::optional<Version> named = parse_version(text);
  if (named && *named >= kFirstStableTorch &&
      (text == to_string(*named) || text == to_string(*named) + ".0")) {
    return named;
  }
  const std::string usual = to_string(kUsualOldestTorch);
  fail({option_name(request.caller), " is ", quote(text),
        ", which is not a torch release with a stable ABI.",
        "\nFix: give the oldest minor release to support, from ", to_string(kFirstStableTorch),
        " on, such as ", request.caller.is_cmake ? usual : quote(usual), "."});
}

// Adds the definitions for torch's stable ABI, and returns the oldest torch that is supported.
Version restrict_to_torch_abi(const TargetRequest& request, const Manifest& manifest,
                              BuildSettings& settings) {
  const std::optional<Version> named = requested_oldest_torch(request);
  const std::optional<Version> own = kTorchMacro.read(request.stable_abi.own_settings);
  if (named && own && named != own) {
    fail({option_name(request.caller), " says torch ", to_string(*named), ", but the project's ",
          kTorchMacro.name, " says ", to_string(*own), ".\nFix: leave one of them out."});
  }
  const Version oldest = named.value_or(own.value_or(kUsualOldestTorch));
  if (manifest.torch.version().value_or(oldest) < oldest) {
    fail({"the stable ABI of torch ", to_string(oldest), " cannot be built with torch ",
          printable(manifest.torch.text), ".\nFix: install torch ", to_string(oldest),
          " or newer, or build without ", option_name(request.caller), "."});
  }
  if (!own)
    settings.definitions.push_back(concat({kTorchMacro.name, "=", kTorchMacro.value(oldest)}));
  // torch's stable headers declare their CUDA stream functions only if USE_CUDA is defined.
  if (manifest.nvcc) settings.definitions.emplace_back("USE_CUDA=1");
  return oldest;
}

// Adds the definition for Python's limited API, and returns the oldest Python that is supported.
Version restrict_to_python_abi(const StableAbiRequest& stable, BuildSettings& settings) {
  const std::optional<Version> wheels = parse_version(stable.wheel_python);
  const std::optional<Version> own = kPythonMacro.read(stable.own_settings);
  const Version oldest = own.value_or(wheels.value_or(kUsualOldestPython));
  settings.limited_api = kPythonMacro.value(oldest);
  if (!contains(stable.own_settings, kPythonMacro.name)) {
    settings.definitions.push_back(concat({kPythonMacro.name, "=", settings.limited_api}));
  }
  if (stable.needs_wheel_tag && !wheels) {
    settings.warnings.push_back(
        concat({"its wheel is not tagged abi3, so only this Python will install it.\nFix: put ",
                "wheel.py-api = \"cp3", decimal(oldest.minor), "\" under [tool.scikit-build]."}));
  }
  return std::min(oldest, wheels.value_or(oldest));
}

}  // namespace

void apply_stable_abi(const TargetRequest& request, Manifest& manifest, BuildSettings& settings) {
  const StableAbiRequest& stable = request.stable_abi;
  // A project may define Py_LIMITED_API by itself, and the guard must then use the limited API too.
  if (const std::optional<Version> own = kPythonMacro.read(stable.own_settings)) {
    settings.limited_api = kPythonMacro.value(*own);
  }
  if (stable.oldest_torch.empty()) return;
  // This call validates the option even for a target that does not link torch.
  requested_oldest_torch(request);
  if (manifest.torch) manifest.oldest_torch = restrict_to_torch_abi(request, manifest, settings);
  if (!stable.is_free_threaded) manifest.oldest_python = restrict_to_python_abi(stable, settings);
  settings.summary.push_back(summary_line(
      "stable", concat({manifest.oldest_torch
                            ? concat({"torch ", to_string(*manifest.oldest_torch), " or newer, "})
                            : "",
                        manifest.oldest_python
                            ? concat({"Python ", to_string(*manifest.oldest_python), " or newer"})
                            : "only this Python, as free-threaded Python has no abi3"})));
}

}  // namespace torch_arch_guard
