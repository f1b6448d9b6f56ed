#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// From a file to what each node wrote in it.
namespace torch_arch_guard::machine_files {

struct NodeLine {
  int number = 0;
  std::string node;  ///< the prefix of pdsh, clush, srun -l or mpirun; may be empty
  std::string text;  ///< a line without that prefix, or a whole JSON value
  bool is_json = false;

  std::string where() const;
};

/// Blank lines are left out. Throws Error past a limit.
std::vector<NodeLine> node_lines(std::string_view text);

}  // namespace torch_arch_guard::machine_files
