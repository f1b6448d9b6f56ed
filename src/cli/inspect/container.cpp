#include "cli/inspect/container.hpp"

// libarchive's headers include windows.h, which must first be told to leave out min and max.
#ifdef _WIN32
#include "runtime/support/win32.hpp"
#endif

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <functional>
#include <memory>
#include <utility>

#include "common/abi/static_archive.hpp"
#include "common/util/paths.hpp"
#include "common/util/process.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {
namespace {

constexpr std::size_t kChunk = 256U << 10U;

// Reader wraps a libarchive handle that reads an archive from a Source.
class Reader {
 public:
  Reader(Source& container, Format format, Budget& budget, const MemberVisitor& visitor)
      : container_(container),
        budget_(budget),
        visitor_(visitor),
        handle_(archive_read_new(), archive_read_free) {
    enable_formats(format);
    archive_read_set_callback_data(handle_.get(), this);
    archive_read_set_read_callback(handle_.get(), on_read);
    archive_read_set_seek_callback(handle_.get(), on_seek);
    archive_read_set_skip_callback(handle_.get(), on_skip);
    if (archive_read_open1(handle_.get()) != ARCHIVE_OK) {
      if (format == Format::kTar) abort();
      rethrow();
      fail({"is truncated or corrupt: its list of members is missing"});
    }
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() = default;

  // Advances to the next member and returns its header, or null at the end of the archive.
  archive_entry* next() {
    if (entry_ != nullptr && is_compressed()) skip_member();
    const int status = archive_read_next_header(handle_.get(), &entry_);
    if (status == ARCHIVE_EOF) return nullptr;
    // libarchive warns about a name that the locale cannot represent, which is harmless.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) abort();
    charge_unpacked_bytes();
    return entry_;
  }

  // Skips the rest of the current member and returns the number of bytes skipped. The bytes are
  // charged to the budget, whereas libarchive's own skipping would unpack without limit.
  std::uint64_t skip_member() {
    const void* block = nullptr;
    std::size_t length = 0;
    la_int64_t offset = 0;
    std::uint64_t size = 0;
    for (int status = ARCHIVE_OK; status != ARCHIVE_EOF;) {
      status = archive_read_data_block(handle_.get(), &block, &length, &offset);
      if (status != ARCHIVE_OK && status != ARCHIVE_EOF) abort();
      size += status == ARCHIVE_OK ? length : 0;
      charge_unpacked_bytes();
    }
    return size;
  }

  bool is_compressed() const { return archive_filter_count(handle_.get()) > 1; }
  bool is_one_file() const { return archive_format(handle_.get()) == ARCHIVE_FORMAT_RAW; }

  std::size_t read(char* out, std::size_t length) {
    const la_ssize_t got = archive_read_data(handle_.get(), out, length);
    if (got < 0) abort();
    return static_cast<std::size_t>(got);
  }

 private:
  void enable_formats(Format format) {
    archive* handle = handle_.get();
    if (format == Format::kZip) {
      // A zip is read through its central directory, because only that says which members it has
      // and whether it is complete.
      archive_read_support_format_zip_seekable(handle);
      return;
    }
    archive_read_support_format_tar(handle);
    archive_read_support_format_raw(handle);
    // A filter is enabled only if its library is linked in. Otherwise libarchive would start an
    // external program.
    if (archive_zlib_version() != nullptr) archive_read_support_filter_gzip(handle);
    if (archive_bzlib_version() != nullptr) archive_read_support_filter_bzip2(handle);
    if (archive_libzstd_version() != nullptr) archive_read_support_filter_zstd(handle);
    if (can_unpack_xz()) archive_read_support_filter_xz(handle);
  }

  void charge_unpacked_bytes() {
    if (!is_compressed()) return;
    const auto unpacked = static_cast<std::uint64_t>(archive_filter_bytes(handle_.get(), 0));
    budget_.spend(unpacked - std::exchange(charged_bytes_, unpacked));
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  [[noreturn]] void abort() {
    rethrow();
    const char* cause = archive_error_string(handle_.get());
    throw Abort(
        concat({"is truncated or corrupt: ", trim(cause == nullptr ? "bad header" : cause)}));
  }

  static la_ssize_t on_read(archive* /*handle*/, void* data, const void** out) {
    Reader& self = *static_cast<Reader*>(data);
    try {
      // The bytes are copied because another Reader may share the container. Reads start small,
      // because most members are skipped after their header.
      self.buffer_ = self.container_.peek(self.position_, self.read_size_);
      self.read_size_ = std::min(2 * self.read_size_, kChunk);
      self.position_ += self.buffer_.size();
      if (self.visitor_.progress) {
        self.visitor_.progress(static_cast<double>(self.position_) /
                               static_cast<double>(self.container_.size()));
      }
    } catch (const std::exception&) {
      self.failure_ = std::current_exception();  // An exception must not unwind through C code.
      return ARCHIVE_FATAL;
    }
    *out = self.buffer_.data();
    return static_cast<la_ssize_t>(self.buffer_.size());
  }

  static la_int64_t on_seek(archive* /*handle*/, void* data, la_int64_t offset, int whence) {
    Reader& self = *static_cast<Reader*>(data);
    const std::uint64_t size = self.container_.size();
    const std::uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_END ? size : self.position_;
    const std::uint64_t target = base + static_cast<std::uint64_t>(offset);
    if (target > size) return ARCHIVE_FATAL;
    self.position_ = target;
    self.read_size_ = kFirstRead;
    return static_cast<la_int64_t>(target);
  }

  static la_int64_t on_skip(archive* handle, void* data, la_int64_t length) {
    return on_seek(handle, data, length, SEEK_CUR) < 0 ? 0 : length;
  }

  static constexpr std::size_t kFirstRead = 16U << 10U;
  Source& container_;
  Budget& budget_;
  const MemberVisitor& visitor_;
  archive_entry* entry_ = nullptr;
  std::uint64_t charged_bytes_ = 0;
  std::string buffer_;
  std::uint64_t position_ = 0;
  std::size_t read_size_ = kFirstRead;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

// Returns the position of the last `part` in `text`, or npos. It searches forwards, which is
// several times faster than rfind.
std::size_t find_last(std::string_view text, std::string_view part) {
  std::size_t last = std::string_view::npos;
  for (std::size_t at = os::find_bytes(text, part, 0); at != std::string_view::npos;
       at = os::find_bytes(text, part, at + 1)) {
    last = at;
  }
  return last;
}

// A ReadNext function copies a member's next bytes to `out`, and returns how many it copied.
using ReadNext = std::function<std::size_t(char* out, std::size_t length)>;

// MemberSource gives random access to an archive member that can only be unpacked forwards. A short
// step back is answered from a window of recent bytes, and a longer step unpacks the member again.
class MemberSource final : public Source {
 public:
  using Reopen = std::function<ReadNext()>;

  MemberSource(ReadNext read, std::uint64_t size, Budget& budget, Reopen reopen)
      : read_next_(std::move(read)), size_(size), budget_(budget), reopen_(std::move(reopen)) {}

  std::uint64_t size() const override { return size_; }
  bool is_stream() const override { return true; }

 private:
  static constexpr std::uint64_t kLookBehind = 1U << 20U;
  static constexpr std::uint64_t kLargestWindow = 8U << 20U;

  // A Bookmark keeps a copy of the bytes around the latest occurrence of a marker. An ELF file's
  // section table comes last, and leads back to the header, the section names and the manifest.
  // Keeping the file's start, and bookmarks for the names and the manifest, avoids unpacking the
  // member twice.
  struct Bookmark {
    std::string_view marker;
    std::uint64_t start;
    std::string bytes;
  };

  // Saves the file's start and any bookmarks from the first `end` bytes of the window, which are
  // about to be discarded.
  void bookmark_before(std::size_t end) {
    constexpr std::size_t kMargin = 64U << 10U;
    const std::string_view leaving = std::string_view(window_).substr(0, end + kMargin);
    if (start_ == 0) head_.assign(window_, 0, 2 * kMargin);
    for (Bookmark& bookmark : bookmarks_) {
      const std::size_t at = find_last(leaving, bookmark.marker);
      if (at == std::string_view::npos || (at < kMargin && start_ > 0)) continue;
      const std::size_t from = at - std::min(at, kMargin);
      bookmark.start = start_ + from;
      bookmark.bytes.assign(window_, from, 2 * kMargin);
    }
  }

  std::string_view fetch(std::uint64_t offset, std::size_t length) override {
    if (offset < start_ && offset + length <= head_.size()) {
      return std::string_view(head_).substr(offset, length);
    }
    for (const Bookmark& mark : bookmarks_) {
      const bool inside = offset >= mark.start && offset + length <= mark.start + mark.bytes.size();
      if (inside && offset < start_) {
        return std::string_view(mark.bytes).substr(offset - mark.start, length);
      }
    }
    if (offset < start_) {
      read_next_ = reopen_();
      start_ = 0;
      window_.clear();
    }
    while (start_ + window_.size() < offset + length) {
      const std::uint64_t behind = std::min<std::uint64_t>(offset - start_, window_.size());
      if (behind >= kLargestWindow) {
        bookmark_before(behind - kLookBehind);
        window_.erase(0, behind - kLookBehind);
        start_ += behind - kLookBehind;
      }
      unpack_more(offset + length - start_ - window_.size());
    }
    return std::string_view(window_).substr(offset - start_, length);
  }

  void unpack_more(std::uint64_t needed) {
    const std::size_t had = window_.size();
    const std::uint64_t left = size_ - start_ - had;
    // Most members are read only once, for the few bytes that show their format. So only from the
    // second read on must the budget be large enough for the rest of the member.
    if (had > 0) budget_.require(left);
    const std::size_t wanted = std::min({left, had == 0 ? needed : left, std::uint64_t{kChunk}});
    budget_.spend(wanted);
    window_.resize(had + wanted);
    const std::size_t got = read_next_(window_.data() + had, wanted);
    window_.resize(had + got);
    // One more byte is requested after a member's last, as only then does libarchive verify the
    // member's checksum.
    char beyond = 0;
    if (got == 0 || (got == left && read_next_(&beyond, 1) != 0)) {
      throw Abort("is truncated or corrupt: its size is not the one that the archive lists");
    }
  }

  ReadNext read_next_;
  std::uint64_t size_;
  Budget& budget_;
  Reopen reopen_;
  std::string window_;
  std::uint64_t start_ = 0;
  std::string head_;  // a copy of the member's first bytes, made when they leave the window
  Bookmark bookmarks_[2] = {{".shstrtab", 0, ""}, {R"({"schema": )", 0, ""}};
};

std::string member_name(archive_entry* entry) {
  // On Windows the wide name is preferred, because even libarchive's UTF-8 name has passed through
  // a legacy code page.
  const wchar_t* wide = kOnWindows ? archive_entry_pathname_w(entry) : nullptr;
  if (wide != nullptr && *wide != L'\0') return normal_member_name(os::to_text(wide));
  const char* text = archive_entry_pathname(entry);
  if (text == nullptr) text = archive_entry_pathname_utf8(entry);
  return normal_member_name(text == nullptr ? "" : text);
}

ReadNext read_function_of(std::shared_ptr<Reader> reader) {
  return [reader = std::move(reader)](char* out, std::size_t length) {
    return reader->read(out, length);
  };
}

// Visits the members of a static library without libarchive, which cannot read Microsoft's table of
// long names. Each member is wrapped in its own MemberSource, because seeking backwards in a
// library that lies inside a compressed archive would unpack everything before it again.
void visit_static_archive(Source& archive, Budget& budget, const MemberVisitor& visitor) {
  each_archive_member(archive, [&](const std::string& name, Source& bytes) {
    const auto open = [&bytes]() -> ReadNext {
      return [&bytes, at = std::uint64_t{0}](char* out, std::size_t length) mutable {
        const std::size_t got = at < bytes.size() ? bytes.peek(at, length).copy(out, length) : 0;
        at += got;
        return got;
      };
    };
    MemberSource member(open(), bytes.size(), budget, open);
    visitor.visit(name, member);
    return true;
  });
}

}  // namespace

bool can_unpack_xz() { return archive_liblzma_version() != nullptr; }

std::string normal_member_name(std::string_view name) {
  std::string normal;
  for (const std::string_view part : split(name, "/")) {
    if (part != ".") append(normal, {normal.empty() ? "" : "/", part});
  }
  return normal.empty() ? "(unnamed)" : normal;
}

void for_each_member(Source& container, Format format, Budget& budget,
                     const MemberVisitor& visitor) {
  if (format == Format::kArchive) return visit_static_archive(container, budget, visitor);
  Reader reader(container, format, budget, visitor);
  const ReadNext read_next = [&](char* out, std::size_t length) {
    return reader.read(out, length);
  };
  std::size_t count = 0;
  const auto reader_at_member = [&] {
    constexpr std::uint64_t kCostOfAHeader = 1024;
    budget.spend(count * kCostOfAHeader);
    auto again = std::make_unique<Reader>(container, format, budget, visitor);
    for (std::size_t i = 0; i < count; ++i) again->next();
    return again;
  };
  const auto reopen = [&] { return read_function_of(reader_at_member()); };
  for (archive_entry* entry = reader.next(); entry != nullptr; entry = reader.next()) {
    ++count;
    if (reader.is_one_file()) {
      if (!reader.is_compressed()) throw Abort("is truncated or corrupt: bad header");
      MemberSource file(read_next, reader_at_member()->skip_member(), budget, reopen);
      visitor.visit("", file);
      return;
    }
    const auto type = archive_entry_filetype(entry);
    if (type == AE_IFDIR) continue;
    const la_int64_t size =
        type == AE_IFLNK ? 0 : std::max<la_int64_t>(archive_entry_size(entry), 0);
    if (reader.is_compressed() && archive_entry_sparse_count(entry) == 0) {
      budget.require(static_cast<std::uint64_t>(size));
    }
    MemberSource member(read_next, static_cast<std::uint64_t>(size), budget, reopen);
    visitor.visit(member_name(entry), member);
    if (const char* earlier = archive_entry_hardlink(entry); earlier != nullptr && visitor.link) {
      visitor.link(member_name(entry), normal_member_name(earlier));
    }
    if (const char* target = archive_entry_symlink(entry); target != nullptr && visitor.symlink) {
      visitor.symlink(member_name(entry), target);
    }
  }
}

}  // namespace torch_arch_guard
