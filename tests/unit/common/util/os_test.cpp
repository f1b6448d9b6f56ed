// These tests cover the layer over the operating system's files and libraries.
#include "runtime/support/os.hpp"

#include <filesystem>
#include <fstream>

#include "builders.hpp"
#include "common/util/paths.hpp"
#include "common/util/process.hpp"
#include "runtime/binary/library.hpp"

namespace torch_arch_guard {
namespace {

namespace fs = std::filesystem;

TEST(Os, ReadsAFileWithALongNameOutsideAscii) {
  const std::string directory =
      with_slashes(testing::TempDir()) + "/é 显卡" + std::string(220, 'x');
  const std::string path = directory + "/" + std::string(60, 'y');
  fs::create_directories(os::to_path(directory));
  std::ofstream(os::to_path(path)) << "0123456789";
  {
    const os::File file(path);
    char bytes[4] = {};
    file.read(6, bytes, 3);
    EXPECT_EQ(file.size(), 10U);
    EXPECT_STREQ(bytes, "678");
    EXPECT_EQ(error_of([&] { file.read(9, bytes, 3); }), "cannot be read: it shrank");
  }
  EXPECT_EQ(error_of([&] { const os::File file(directory); }), "is not a regular file");
  fs::remove(os::to_path(path));
  fs::remove(os::to_path(directory));
  EXPECT_FALSE(os::exists(path));
  EXPECT_THAT(error_of([&] { const os::File file(path); }), HasSubstr("cannot be opened: "));
}

TEST(Os, FindsAndReadsItsOwnFile) {
  EXPECT_TRUE(ends_with(os::executable_path(), program_file("/unit_tests")));
  EXPECT_TRUE(ends_with(os::this_module_path(), program_file("unit_tests")));
  EXPECT_EQ(may_hold_fatbins(os::executable_path()), kOnMac);  // Mach-O is not read
  const char* c_library = kOnMac ? "/libSystem." : "/libc.so";
  EXPECT_THAT(os::loaded_libraries(),
              testing::Contains(HasSubstr(kOnWindows ? "/ntdll.dll" : c_library)));
}

TEST(Os, MissingThingsAreEmpty) {
  EXPECT_FALSE(os::environment("TORCH_ARCH_GUARD_NO_SUCH_VARIABLE"));
  EXPECT_EQ(os::driver_function(os::DriverLibrary::kNvml, "noSuchFunction"), nullptr);
  EXPECT_FALSE(os::demangle("_Znot"));
}

}  // namespace
}  // namespace torch_arch_guard
