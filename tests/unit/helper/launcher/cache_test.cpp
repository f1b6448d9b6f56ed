// These tests check how the launcher's cache stores, evicts and deletes entries.
#include "helper/launcher/cache.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <string>

#include "common/util/linux_system.hpp"

namespace torch_arch_guard::compile {
namespace {

namespace fs = std::filesystem;

class CacheTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(root.data()), nullptr);
    setenv("TORCH_ARCH_GUARD_CACHE", (root + "/own").c_str(), 1);
  }
  void TearDown() override { fs::remove_all(root); }

  static std::string store(const Cache& cache, const std::string& name) {
    const auto fill = [](const std::string& directory) {
      return write_file(directory + "/file", std::string(100, 'x'));
    };
    return cache.store(name, fill).value_or("");
  }

  static void age(const std::string& path, int hours) {
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(hours));
  }

  std::string root = testing::TempDir() + "cache-XXXXXX";
};

TEST_F(CacheTest, EvictsTheLeastRecentlyUsedEntry) {
  const Cache cache(root + "/spare", 250);
  age(store(cache, "first"), 3);
  age(store(cache, "second"), 2);
  EXPECT_TRUE(cache.find("first"));
  store(cache, "third");
  EXPECT_TRUE(cache.find("first"));
  EXPECT_FALSE(cache.find("second"));
  EXPECT_TRUE(cache.find("third"));
}

TEST_F(CacheTest, AFullDiskLeavesNoPartialEntryAndUsesTheFallback) {
  const auto fill = [](const std::string& directory) {
    if (contains(directory, "/own/")) fs::create_symlink("/dev/full", directory + "/file");
    return write_file(directory + "/file", "text");
  };
  EXPECT_EQ(Cache(root + "/spare").store("entry", fill), root + "/spare/products/entry");
  EXPECT_TRUE(fs::is_empty(root + "/own/products"));
}

TEST_F(CacheTest, DeletesPartialEntriesAfterAnHour) {
  const std::string products = root + "/own/products/";
  const std::string partial = products + "partial-torch-arch-guard-";
  for (const char* name : {"old", "new"}) write_file(partial + name + "/file", "");
  age(partial + "old", 2);
  store(Cache(root + "/spare"), "entry");
  EXPECT_FALSE(fs::exists(partial + "old"));
  EXPECT_TRUE(fs::exists(partial + "new"));
}

TEST_F(CacheTest, DeletesOnlyTheFilesThatItWrote) {
  const Cache cache(root + "/spare", 150);
  const std::string products = root + "/own/products/";
  const std::string first = store(cache, "first");
  fs::copy(first, products + "copy");
  fs::create_directory_symlink(products + "copy", products + "link");
  for (const char* path : {"notes.txt", "raw/edges.csv", "partial-results/a", "first/theirs",
                           "headers-0123456789abcdef/file"}) {
    write_file(products + path, std::string(1000, 'x'));
  }
  for (const auto& entry : fs::directory_iterator(products)) age(entry.path(), 9);
  const auto count = [&] { return std::distance(fs::recursive_directory_iterator(products), {}); };
  const auto before = count();
  store(cache, "second");
  EXPECT_TRUE(cache.find("second"));
  EXPECT_FALSE(fs::exists(first + "/file"));
  EXPECT_TRUE(fs::exists(first + "/theirs"));
  // Eviction deleted a file and its list, and the new entry added a directory with two files.
  EXPECT_EQ(count(), before - 2 + 3);
}

TEST_F(CacheTest, FollowsNoLinkOutOfAnEntry) {
  const Cache cache(root + "/spare", 150);
  const auto fill = [](const std::string& directory) {
    return write_file(directory + "/torch/file", std::string(100, 'x'));
  };
  const std::string entry = cache.store("first", fill).value_or("");
  fs::rename(entry + "/torch", root + "/theirs");
  fs::create_directory_symlink(root + "/theirs", entry + "/torch");
  age(entry, 2);
  store(cache, "second");
  EXPECT_FALSE(cache.find("first"));
  EXPECT_TRUE(fs::exists(root + "/theirs/file"));
}

TEST_F(CacheTest, TheFasterOfTwoBuildsWins) {
  const Cache cache(root + "/spare");
  const auto slower = [&](const std::string& directory) {
    store(cache, "entry");
    return write_file(directory + "/file", "late");
  };
  EXPECT_EQ(read_file(cache.store("entry", slower).value_or("") + "/file"), std::string(100, 'x'));
}

}  // namespace
}  // namespace torch_arch_guard::compile
