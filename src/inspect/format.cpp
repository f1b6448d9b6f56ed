#include "inspect/format.hpp"

#include <algorithm>
#include <initializer_list>

#include "inspect/device_image.hpp"
#include "runtime/binary/elf.hpp"
#include "runtime/binary/fatbin.hpp"
#include "runtime/binary/pe.hpp"

namespace torch_arch_guard {
namespace {

constexpr std::uint64_t kSniffSize = 4096;  // PTX may start with a long comment

bool has_extension(std::string_view name, Pieces extensions) {
  const std::string lower = lowercase(name);
  return std::any_of(extensions.begin(), extensions.end(),
                     [&](std::string_view extension) { return ends_with(lower, extension); });
}

Format sniff(std::string_view start) {
  if (is_cubin(start)) return Format::kCubin;
  if (is_elf64(start)) return Format::kElf;
  if (starts_with(start, kPeMagic) || is_coff_object(start)) return Format::kPe;
  if (starts_with(start, kFatbinMagic)) return Format::kFatbin;
  if (starts_with(start, "!<arch>\n")) return Format::kArchive;
  if (starts_with(start, "PK\3\4") || starts_with(start, "PK\5\6")) return Format::kZip;
  if (contains(start, ".version") && contains(start, ".target")) return Format::kPtx;
  return Format::kOther;
}

// 32-bit and big-endian ELF, Mach-O, LLVM bitcode, 32-bit COFF and Windows import stubs.
bool is_foreign_binary(std::string_view start) {
  const Pieces magics = {"\177ELF\1",
                         "\177ELF\2\2",
                         "\xCF\xFA\xED\xFE",
                         "\xCA\xFE\xBA\xBE",
                         "BC\xC0\xDE",
                         "L\1",
                         std::string_view("\0\0\xFF\xFF", 4)};
  return std::any_of(magics.begin(), magics.end(),
                     [&](std::string_view magic) { return starts_with(start, magic); });
}

}  // namespace

Format format_of_named(Source& file) {
  const std::string_view start = file.peek(0, kSniffSize);
  const Format format = sniff(start);
  if (format != Format::kOther) return format;
  if (start.empty()) fail({"is empty"});
  if (starts_with(start, "!<thin>")) fail({"is a thin archive; name the objects that it lists"});
  if (is_foreign_binary(start))
    fail({"is a binary of a kind that is not read: only 64-bit ELF and Windows files are"});
  fail({"is not a library, program, object, archive, wheel, fatbin, cubin or PTX file"});
}

Format format_of_met(Source& file, std::string_view name) {
  const std::string_view start = file.peek(0, kSniffSize);
  Format format = sniff(start);
  // Other files look like these three too: a checkpoint is a zip.
  if ((format == Format::kZip && !has_extension(name, {".whl", ".zip", ".egg"})) ||
      (format == Format::kPtx && !has_extension(name, {".ptx"})) ||
      (format == Format::kPe && !has_extension(name, {".dll", ".pyd", ".exe", ".obj", ".o"}))) {
    format = Format::kOther;
  }
  const bool promises_binary =
      has_extension(name, {".so", ".o", ".dll", ".pyd", ".fatbin", ".whl"}) ||
      (contains(name, ".so.") && is_digit(name.back()));
  const bool is_text = start.find('\0') == std::string_view::npos;  // such as a linker script
  if (format == Format::kOther && promises_binary && !is_text && !is_foreign_binary(start)) {
    fail({"is corrupt: it does not start as a file of its kind does"});
  }
  return format;
}

bool is_plainly_text(std::string_view name) {
  return has_extension(
      name, {".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh", ".cmake", ".txt", ".json", ".md"});
}

}  // namespace torch_arch_guard
