// This file provides bounds-checked access to the bytes of untrusted files. Every binary parser
// reads through it, so that a damaged file causes an Error and not a crash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/support/os.hpp"

namespace torch_arch_guard {

/// Source is the interface for reading byte ranges from a file, a buffer or an archive member.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual std::uint64_t size() const = 0;
  /// Returns whether reading backwards is slow, as it is in a compressed stream.
  virtual bool is_stream() const { return false; }

  bool holds(std::uint64_t offset, std::uint64_t length) const {
    return offset <= size() && length <= size() - offset;
  }
  /// Throws Error unless the range lies inside the source. `what` names the range in the message.
  void require(std::uint64_t offset, std::uint64_t length, std::string_view what) const;
  /// Returns exactly the requested range, or throws as `require` does. The bytes stay valid until
  /// the next read.
  std::string_view read(std::uint64_t offset, std::uint64_t length, std::string_view what);
  /// Returns up to `length` bytes at `offset`, or fewer if the source ends first.
  std::string_view peek(std::uint64_t offset, std::uint64_t length);

 private:
  virtual std::string_view fetch(std::uint64_t offset, std::size_t length) = 0;
};

/// MemorySource is a Source over a buffer that the caller owns.
class MemorySource final : public Source {
 public:
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}
  std::uint64_t size() const override { return bytes_.size(); }

 private:
  std::string_view fetch(std::uint64_t offset, std::size_t length) override {
    return bytes_.substr(offset, length);
  }

  std::string_view bytes_;
};

/// FileSource is a Source over a file on disk. It reads the file and does not map it, because a
/// mapped file that shrinks would kill the process.
class FileSource final : public Source {
 public:
  explicit FileSource(const std::string& path) : file_(path) {}
  std::uint64_t size() const override { return file_.size(); }

 private:
  std::string_view fetch(std::uint64_t offset, std::size_t length) override;

  os::File file_;
  std::string buffer_;
  std::uint64_t buffered_from_ = 0;
  std::size_t buffered_ = 0;
};

/// Returns the little-endian number of `width` bytes at `offset`. Throws Error if it is out of
/// range.
std::uint64_t field(std::string_view bytes, std::size_t offset, std::size_t width);

/// Field stores the position of a number within a header or a table row. The members are single
/// bytes because every guarded module contains these constants.
struct Field {
  std::uint8_t offset;
  std::uint8_t width;
};
/// Returns the value of the field `which` in the header or table row that starts at offset `row`.
inline std::uint64_t field(std::string_view bytes, Field which, std::size_t row = 0) {
  return field(bytes, row + which.offset, which.width);
}

/// Returns the NUL-terminated string at `offset`.
std::string_view string_at(std::string_view bytes, std::uint64_t offset);
/// Returns the first MiB of a file, or an empty string if the file cannot be read.
std::string read_text(const std::string& path);

}  // namespace torch_arch_guard
