// This header splits a machine file into lines, and finds which cluster node wrote each line.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace torch_arch_guard::machine_files {

/// NodeLine stores one line, or one whole JSON value, of a machine file.
struct NodeLine {
  int number = 0;  ///< the line number, counted from 1
  /// The node's name, from the prefix that pdsh, clush, srun -l or mpirun adds; may be empty.
  std::string node;
  std::string text;  ///< the line without its node prefix, or a whole JSON value
  bool is_json = false;

  /// Returns the line's location for error messages, such as "line 3".
  std::string where() const;
};

/// Splits a machine file into its non-blank lines, joining the lines of each JSON value. Throws
/// Error if there are too many lines, or if a line is too long.
std::vector<NodeLine> node_lines(std::string_view text);

}  // namespace torch_arch_guard::machine_files
