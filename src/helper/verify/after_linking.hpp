// This file checks, after linking, that a binary has the GPU code that its manifest describes.
#pragma once

#include <string>
#include <string_view>

namespace torch_arch_guard {

/// The name of a file in a target's work directory. If that file is not empty, the target's
/// manifest is open: it is rewritten after linking to describe the GPU code that the binary really
/// has.
constexpr const char* kOpenManifestFile = "open.txt";
/// The number of spare bytes in the section of an open manifest, which let it grow when rewritten.
constexpr int kRoomForOpenManifest = 4096;

/// The name of a file in a target's work directory, which lists the NVIDIA static libraries that
/// the target links, one path on each line.
constexpr std::string_view kNvidiaLibrariesFile = "nvidia_libraries.txt";

/// Checks the linked file against its manifest. If they differ, it deletes the file so that no
/// later build or import uses it, and throws Error. `directory` is the target's work directory, and
/// may be empty.
void verify_or_delete(const std::string& path, const std::string& directory);

}  // namespace torch_arch_guard
