#pragma once

#include <optional>
#include <string>

#include "common/util/linux_system.hpp"
#include "helper/launcher/resources.hpp"

/// Build tools count cores, and not memory. So each compile of a build waits here for its turn.
namespace torch_arch_guard::compile {

class Jobs {
 public:
  /// All compiles of one build name the same `directory`.
  explicit Jobs(std::string directory);
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs() = default;

  /// Whether the person chose the number of jobs, with -j or MAX_JOBS.
  bool are_named() const { return build_tool_has_number_ || max_jobs_ > 0; }
  /// As they were when no compile of this build was running.
  Resources resources() const { return resources_; }

  /// Gives back what this process holds, then waits until a core and that much memory are free. One
  /// compile may always run, and all may where files cannot be locked.
  void wait_for(Megabytes memory);

 private:
  bool try_to_start(Megabytes memory);

  std::string directory_;
  bool build_tool_has_number_;
  int max_jobs_ = 0;
  Resources resources_;
  std::optional<FileLock> turn_;
};

}  // namespace torch_arch_guard::compile
