#include "runtime/binary/source.hpp"

#include <algorithm>

namespace torch_arch_guard {

void Source::require(std::uint64_t offset, std::uint64_t length, std::string_view what) const {
  if (!holds(offset, length)) {
    fail({"is truncated or corrupt: ", what, " lies past the end of the file"});
  }
}

std::string_view Source::read(std::uint64_t offset, std::uint64_t length, std::string_view what) {
  constexpr std::uint64_t kLargestRead = 1ULL << 30U;
  require(offset, length, what);
  if (length > kLargestRead) fail({"is refused: ", what, " is larger than the limit of 1 GiB"});
  return fetch(offset, static_cast<std::size_t>(length));
}

std::string_view Source::peek(std::uint64_t offset, std::uint64_t length) {
  return offset < size() ? read(offset, std::min(length, size() - offset), "data") : "";
}

std::string_view FileSource::fetch(std::uint64_t offset, std::size_t length) {
  // Reading this far ahead fetches a fatbin's header, its first entry's header and the payload's
  // magic number in one system call.
  constexpr std::uint64_t kReadAhead = 256;
  if (offset < buffered_from_ || offset + length > buffered_from_ + buffered_) {
    const auto wanted = std::max<std::size_t>(length, std::min(kReadAhead, size() - offset));
    if (buffer_.size() < wanted) buffer_.resize(wanted);
    buffered_ = 0;
    file_.read(offset, buffer_.data(), wanted);
    buffered_from_ = offset;
    buffered_ = wanted;
  }
  return std::string_view(buffer_).substr(offset - buffered_from_, length);
}

std::uint64_t field(std::string_view bytes, std::size_t offset, std::size_t width) {
  if (offset > bytes.size() || width > bytes.size() - offset) {
    fail({"is truncated or corrupt: a header is cut short"});
  }
  std::uint64_t value = 0;
  while (width-- > 0) value = value << 8U | static_cast<unsigned char>(bytes[offset + width]);
  return value;
}

std::string_view string_at(std::string_view bytes, std::uint64_t offset) {
  if (offset > bytes.size()) fail({"is corrupt: a name lies outside its table"});
  bytes.remove_prefix(offset);
  return bytes.substr(0, bytes.find('\0'));
}

std::string read_text(const std::string& path) {
  try {
    return std::string(FileSource(path).peek(0, 1U << 20U));
  } catch (const Error&) {
    return "";
  }
}

}  // namespace torch_arch_guard
