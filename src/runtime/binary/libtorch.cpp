#include "runtime/binary/libtorch.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/binary/fatbin.hpp"

namespace torch_arch_guard {
namespace {

Images read_aten_images(Source& file, const Sections& sections) {
  std::vector<Images> lists;
  for (const Section& section : sections) {
    if (section.role != SectionRole::kFatbins) continue;
    for (const Fatbin& fatbin : read_fatbins(file, section, kAtenSample)) {
      lists.push_back(fatbin.images());
    }
    break;
  }
  return most_common_images(lists);
}

// Returns the string that Python source assigns on a line `name = '...'` or `name: Type = '...'`.
std::string_view python_string(std::string_view source, std::string_view name) {
  for (std::string_view line : split(source, "\n")) {
    if (!take_prefix(line, name) || line.find_first_of(" :=") != 0) continue;
    const std::string_view value = trim(after(line, "="));
    return value == "None" ? "" : trim(value, "'\"");
  }
  return "";
}

std::string header_version(const std::string& root) {
  Strings numbers;
  const std::string header = read_text(root + "/include/torch/headeronly/version.h") +
                             read_text(root + "/include/torch/csrc/api/include/torch/version.h");
  for (const char* part : {"MAJOR ", "MINOR ", "PATCH "}) {
    std::string_view rest = after(header, concat({"#define TORCH_VERSION_", part}));
    if (const std::optional<int> number = take_number(rest)) numbers.push_back(decimal(*number));
  }
  return join(numbers, ".");
}

// Reads a library's images into `torch`. Returns true if the search for ATen's kernels should stop
// here, because the library has kernels or cannot be read.
bool read_kernels(const std::string& path, const LibraryFormat& format, Libtorch& torch) {
  try {
    FileSource file(path);
    const Sections sections = format.sections(file);
    if (!torch.cuda) torch.cuda = elf_cudart_version(file, sections);
    torch.images = read_aten_images(file, sections);
    return !torch.images.empty();
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

Images most_common_images(const std::vector<Images>& lists) {
  // Of two equally common lists the longer wins, because the shorter may be the fatbin without PTX
  // that nvcc's link step adds.
  const Images* best = nullptr;
  std::pair<std::ptrdiff_t, std::size_t> best_rank;
  for (const Images& list : lists) {
    const auto rank = std::make_pair(std::count(lists.begin(), lists.end(), list), list.size());
    if (best != nullptr && rank <= best_rank) continue;
    best = &list;
    best_rank = rank;
  }
  return best == nullptr ? Images() : *best;
}

Libtorch read_torch_versions(const std::string& root) {
  Libtorch torch;
  const std::string source = read_text(root + "/version.py");
  torch.release.text = python_string(source, "__version__");
  if (torch.release.text.empty()) torch.release.text = trim(read_text(root + "/build-version"));
  if (torch.release.text.empty()) torch.release.text = header_version(root);
  torch.cuda = parse_version(python_string(source, "cuda"));
  torch.rocm = !python_string(source, "hip").empty() ||
               os::exists(concat({root, "/lib/", kNativeLibraries.file_name("torch_hip")}));
  return torch;
}

std::optional<Libtorch> find_libtorch(const Strings& libraries, const LibraryFormat& format,
                                      const std::string& root) {
  std::optional<Libtorch> found;
  for (const std::string_view name : kKernelLibraries) {
    const std::string file_name = "/" + format.file_name(name);
    for (const std::string& path : libraries) {
      if (!ends_with(path, file_name) || !os::exists(path)) continue;
      Libtorch torch = read_torch_versions(
          root.empty() ? concat({path.substr(0, path.rfind('/')), "/.."}) : root);
      torch.has_cuda_library = true;
      const bool has_kernels = read_kernels(path, format, torch);
      // A CPU-only build also has a libtorch.so, so that file counts only if it holds kernels.
      if (torch.rocm || (name == "torch" && torch.images.empty())) continue;
      found = torch;
      if (has_kernels) return found;
    }
  }
  return found;
}

Release loaded_torch_release() {
  const std::string file_name = "/" + kNativeLibraries.file_name("c10");
  for (const std::string& path : os::loaded_libraries()) {
    if (!ends_with(path, file_name)) continue;
    return read_torch_versions(concat({path.substr(0, path.rfind('/')), "/.."})).release;
  }
  return {};
}

std::optional<Libtorch> loaded_libtorch() {
  return find_libtorch(os::loaded_libraries(), kNativeLibraries, "");
}

}  // namespace torch_arch_guard
