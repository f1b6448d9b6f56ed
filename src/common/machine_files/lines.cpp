// This file classifies the lines of a machine file, and passes each line to the parser for its
// format.

#include <algorithm>
#include <map>
#include <set>

#include "common/machine_files/forms.hpp"
#include "common/machine_files/node_lines.hpp"
#include "common/machine_files/smi.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::machine_files {
namespace {

constexpr std::size_t kMostTitles = 10000;

// Form classifies one line of a machine file. The order matters: `opens_block` treats the values up
// to kRule as one range.
enum class Form : std::uint8_t {
  kJson,
  kBanner,    // the first line of nvidia-smi's table, which names the driver
  kTableRow,  // a GPU's row in nvidia-smi's table
  kListRow,   // a line of `nvidia-smi -L`
  kHeader,    // a CSV header
  kRule,      // a table's border, or the dashes around dshbak's headings
  kIgnored,   // a line that surely names no GPU: a comment, a prompt, a date or a MIG instance
  kError,     // an error message from a node, whose GPUs are therefore missing
  kOther,     // a CSV row, or a title such as a host name
};

bool is_prompt(std::string_view text) {
  const std::size_t command = std::min(text.find("nvidia-smi"), text.find("torch-arch-guard dev"));
  if (command == std::string_view::npos) return ends_with(text, "$") || ends_with(text, "#");
  return contains(text, "--query-gpu") || text.find_first_of("$#>%") < command ||
         (command == 0 && !contains(text, ":"));
}

bool is_date(std::string_view text) {
  return is_one_of(text.substr(0, 4), {"Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun "}) &&
         std::count(text.begin(), text.end(), ':') == 2;
}

bool is_error_message(const std::string& lower) {
  const Pieces phrases = {"fail",      "error",    "unable to", "not found", "no devices", "exited",
                          "timed out", "no route", "refused",   "denied",    "not a valid"};
  return std::any_of(phrases.begin(), phrases.end(),
                     [&](std::string_view phrase) { return contains(lower, phrase); });
}

// Returns whether the line is a harmless message that ssh, srun or nvidia-smi prints on success.
bool is_harmless_message(const NodeLine& line) {
  const std::string whole = concat({line.node, ": ", line.text});
  return contains(whole, "Warning: Permanently added") || starts_with(whole, "srun: job ") ||
         contains(whole, "WARNING: infoROM") ||
         (starts_with(line.text, "Connection to ") && ends_with(line.text, " closed."));
}

// Classifies a line. `in_tables` says whether the file has any of nvidia-smi's tables.
Form form_of(const NodeLine& line, bool in_tables) {
  const std::string& text = line.text;
  if (line.is_json) return Form::kJson;
  if (starts_with(text, "#")) return Form::kIgnored;
  if (!smi::driver_in_banner(text).empty()) return Form::kBanner;
  if (!smi::gpu_in_table(text).empty()) return Form::kTableRow;
  if (!smi::gpu_in_list(text).empty()) return Form::kListRow;
  if (trim(text, " \t,;|\"\x1A`").empty()) return Form::kIgnored;
  if (trim(text, "+-=|: ").empty()) return Form::kRule;
  // A table row for a running process has a single cell, and is ignored even if it mentions a GPU.
  const bool is_table_filler = in_tables && starts_with(text, "|") &&
                               (split(text, "|").size() < 2 || !mentions_brand_or_driver(text));
  if (is_table_filler || is_harmless_message(line) || starts_with(text, "MIG ") ||
      starts_with(text, "==> ") || is_date(text) || is_prompt(text)) {
    return Form::kIgnored;
  }
  if (header_columns(split_cells(text))) return Form::kHeader;
  const bool is_from_launcher = line.node == "clush" || starts_with(line.node, "pdsh@");
  return is_from_launcher || is_error_message(lowercase(line.node + text)) ? Form::kError
                                                                           : Form::kOther;
}

// Tables stores the nvidia-smi tables of one node, or of all nodes if the lines have no node
// prefix.
class Tables {
 public:
  void add_banner(const NodeLine& line) {
    const Driver driver = smi::read_banner(line.text, line.where());
    drivers_.insert(details(driver));
    tables_.push_back({&line, driver});
  }

  void add_row(const NodeLine& line) { tables_.back().rows.push_back(&line); }

  void add_gpus_to(GpuInventory& inventory) const {
    const auto has_rows = [](const Table& table) { return !table.rows.empty(); };
    for (const Table& table : tables_) {
      // A table without GPU rows is an error, unless the file seems to have been sorted. Sorting
      // moves every row above the first banner, and so into `tables_[0]`.
      if (table.banner != nullptr && !has_rows(table) && !has_rows(tables_[0])) {
        fail({table.banner->where(), ": the table names a driver, but no GPU"});
      }
      if (drivers_.size() > 1 && has_rows(table) == (table.banner == nullptr)) {
        fail({(has_rows(table) ? table.rows[0] : table.banner)->where(),
              ": the tables are cut or out of order, so it is not clear which GPU has which "
              "driver"});
      }
      for (const NodeLine* row : table.rows) {
        inventory.add({row->where(), std::string(smi::gpu_in_table(row->text)), "",
                       (drivers_.size() > 1 ? table : tables_.back()).driver});
      }
    }
  }

 private:
  struct Table {
    const NodeLine* banner = nullptr;
    std::optional<Driver> driver = {};
    std::vector<const NodeLine*> rows = {};
  };
  // The tables so far; the first holds the rows that come before any banner.
  std::vector<Table> tables_ = {Table()};
  std::set<std::string> drivers_;
};

// LineReader reads all lines of one machine file into a GpuInventory.
class LineReader {
 public:
  LineReader(std::string_view text, GpuInventory& inventory)
      : lines_(node_lines(text)), inventory_(inventory) {
    const auto is_tabular = [](const NodeLine& line) {
      const Form form = form_of(line, true);
      return form == Form::kBanner || form == Form::kTableRow;
    };
    const bool in_tables = std::any_of(lines_.begin(), lines_.end(), is_tabular);
    for (const NodeLine& line : lines_) forms_.push_back(form_of(line, in_tables));
  }

  void read() {
    const auto header = std::find(forms_.begin(), forms_.end(), Form::kHeader);
    if (header != forms_.end()) first_header_ = columns_of(lines_[header - forms_.begin()]);
    const auto first_block = std::find_if(forms_.begin(), forms_.end(), opens_block);
    for (auto form = forms_.begin(); form != forms_.end(); ++form) {
      const bool is_heading = form != forms_.begin() && form + 1 != forms_.end() &&
                              form[-1] == Form::kRule && form[1] == Form::kRule;
      const std::string& text = lines_[form - forms_.begin()].text;
      // A single word between two rules is a host name, even if it looks like a GPU, as p100 does.
      if (is_heading && *form == Form::kOther && text.find_first_of(" ,;\t") == text.npos) continue;
      const bool is_preamble = first_block != forms_.end() && form < first_block;
      read_line(lines_[form - forms_.begin()], *form, is_preamble || precedes_block(form));
    }
    for (const auto& [node, tables] : tables_) tables.add_gpus_to(inventory_);
    // A node that printed text but listed no GPU has probably failed, with a message that `form_of`
    // did not recognise. Its first such line is reported as an error, if other nodes did list GPUs.
    if (nodes_with_gpus_.empty() || nodes_with_gpus_ == std::set<std::string>{""}) return;
    for (const auto& [node, line] : first_other_lines_) {
      if (!node.empty() && nodes_with_gpus_.count(node) == 0) fail_on_line(*line);
    }
  }

 private:
  // Returns whether a line of this form can start a node's output, so that the line before it may
  // be a title.
  static bool opens_block(Form form) { return form <= Form::kRule; }

  [[noreturn]] static void fail_on_line(const NodeLine& line) {
    fail({line.where(), " says ", quote(line.text.substr(0, 100)),
          ", so GPUs may be missing; if none are, delete that line"});
  }

  static Columns columns_of(const NodeLine& header) {
    return header_columns(split_cells(header.text)).value_or(Columns());
  }

  bool precedes_block(std::vector<Form>::const_iterator form) const {
    if (*form != Form::kOther) return false;
    const auto next =
        std::find_if(form + 1, forms_.end(), [](Form one) { return one != Form::kIgnored; });
    return next != forms_.end() && opens_block(*next);
  }

  void read_line(const NodeLine& line, Form form, bool may_be_title) {
    if (form <= Form::kListRow) nodes_with_gpus_.insert(line.node);
    if (form == Form::kJson) {
      read_value(line);
    } else if (form == Form::kBanner) {
      tables_[line.node].add_banner(line);
    } else if (form == Form::kTableRow) {
      tables_[line.node].add_row(line);
    } else if (form == Form::kListRow) {
      inventory_.add({line.where(), std::string(smi::gpu_in_list(line.text))});
    } else if (form == Form::kHeader) {
      headers_[line.node] = columns_of(line);
    } else if (form == Form::kError) {
      fail_on_line(line);
    } else if (form == Form::kOther) {
      read_other(line, may_be_title);
    }
  }

  void read_value(const NodeLine& line) {
    try {
      read_json(line.text, "its list of GPUs", inventory_);
    } catch (const Error& error) {
      fail({"in the JSON from ", line.where(), " on, ", error.what()});
    }
  }

  // Reads a line of the form kOther as a CSV row. If `may_be_title` is set, the line may instead be
  // a title such as a host name, which is skipped.
  void read_other(const NodeLine& line, bool may_be_title) {
    const Strings cells = split_cells(line.text);
    first_other_lines_.emplace(line.node, &line);
    if (may_be_title && titles_.count(line.text) > 0) return;
    if (may_be_title && rows_.count(line.text) == 0 && !mentions_gpu(cells)) {
      titles_.insert(line.text);
      if (titles_.size() <= kMostTitles) return;
      fail({"it has more than the limit of ", decimal(kMostTitles), " titles"});
    }
    if (may_be_title) rows_.insert(line.text);
    nodes_with_gpus_.insert(line.node);
    // If the file was sorted, a node's CSV header comes after its rows. So the file's first header
    // is used for a node whose own header has not been seen.
    const auto own = headers_.find(line.node);
    inventory_.add(
        read_row(cells, own != headers_.end() ? own->second : first_header_, line.where()));
  }

  std::vector<NodeLine> lines_;
  std::vector<Form> forms_;
  GpuInventory& inventory_;
  Columns first_header_;
  std::map<std::string, Columns> headers_;
  std::map<std::string, Tables> tables_;
  std::set<std::string> nodes_with_gpus_;  // the nodes that list GPUs
  std::map<std::string, const NodeLine*>
      first_other_lines_;  // each node's first line of the form kOther
  // Lines known to be titles, cached because looking up a GPU name is slow.
  std::set<std::string> titles_;
  std::set<std::string> rows_;  // the lines known to be CSV rows, cached as `titles_` is
};

}  // namespace

void read_lines(std::string_view text, GpuInventory& inventory) {
  LineReader(text, inventory).read();
}

}  // namespace torch_arch_guard::machine_files
