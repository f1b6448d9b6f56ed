#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/support/os.hpp"

/// Every read of foreign bytes goes through here, is checked, and fails with Error.
namespace torch_arch_guard {

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual std::uint64_t size() const = 0;
  /// Whether going backwards is slow, as in a compressed stream.
  virtual bool is_stream() const { return false; }

  bool holds(std::uint64_t offset, std::uint64_t length) const {
    return offset <= size() && length <= size() - offset;
  }
  /// Throws unless the range, called `what`, lies inside the source.
  void require(std::uint64_t offset, std::uint64_t length, std::string_view what) const;
  /// The bytes stay valid until the next read.
  std::string_view read(std::uint64_t offset, std::uint64_t length, std::string_view what);
  /// Up to `length` bytes.
  std::string_view peek(std::uint64_t offset, std::uint64_t length);

 private:
  virtual std::string_view fetch(std::uint64_t offset, std::size_t length) = 0;
};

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

/// Reads rather than maps: a mapped file that shrinks would kill the process.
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

/// The little-endian number of `width` bytes at `offset`.
std::uint64_t field(std::string_view bytes, std::size_t offset, std::size_t width);

/// Where a number lies in a header or in a row of a table. Narrow, as a module holds each one.
struct Field {
  std::uint8_t offset;
  std::uint8_t width;
};
/// That number of the header or row which starts at `row`.
inline std::uint64_t field(std::string_view bytes, Field which, std::size_t row = 0) {
  return field(bytes, row + which.offset, which.width);
}

/// The NUL-terminated string at `offset`.
std::string_view string_at(std::string_view bytes, std::uint64_t offset);
/// The first megabyte of a file; empty if it cannot be read.
std::string read_text(const std::string& path);

}  // namespace torch_arch_guard
