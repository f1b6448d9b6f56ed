#pragma once

#include <string>
#include <string_view>

namespace torch_arch_guard {

/// A file in a target's directory. Unless it is empty, the manifest is rewritten to follow the
/// linked file, for which its section has this many bytes to spare.
constexpr const char* kOpenMark = "open.txt";
constexpr int kRoomForOpenManifest = 4096;

/// In a target's directory: the paths of the static libraries of NVIDIA's that it links, one a
/// line.
constexpr std::string_view kNvidiaList = "nvidia_libraries.txt";

/// Throws Error if the file differs from its manifest, and deletes it, so that no later build or
/// import trusts it. `directory` is the request's, or empty.
void verify_or_delete(const std::string& path, const std::string& directory);

}  // namespace torch_arch_guard
