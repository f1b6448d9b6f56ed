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

enum class Form : std::uint8_t {
  kJson,
  kBanner,
  kTableRow,
  kListRow,
  kHeader,
  kRule,       // a table's border, or the dashes around dshbak's headings
  kNothing,    // surely no GPU: a comment, a prompt, a date, a MIG instance
  kComplaint,  // a node did not answer, so its GPUs are missing
  kOther,      // a CSV row, or a title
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

bool is_complaint(const std::string& lower) {
  const Pieces words = {"fail",      "error",    "unable to", "not found", "no devices", "exited",
                        "timed out", "no route", "refused",   "denied",    "not a valid"};
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return contains(lower, word); });
}

// What ssh, srun and nvidia-smi say when all is well.
bool is_chatter(const NodeLine& line) {
  const std::string whole = concat({line.node, ": ", line.text});
  return contains(whole, "Warning: Permanently added") || starts_with(whole, "srun: job ") ||
         contains(whole, "WARNING: infoROM") ||
         (starts_with(line.text, "Connection to ") && ends_with(line.text, " closed."));
}

Form form_of(const NodeLine& line, bool in_tables) {
  const std::string& text = line.text;
  if (line.is_json) return Form::kJson;
  if (starts_with(text, "#")) return Form::kNothing;
  if (!smi::driver_in_banner(text).empty()) return Form::kBanner;
  if (!smi::gpu_in_table(text).empty()) return Form::kTableRow;
  if (!smi::gpu_in_list(text).empty()) return Form::kListRow;
  if (trim(text, " \t,;|\"\x1A`").empty()) return Form::kNothing;
  if (trim(text, "+-=|: ").empty()) return Form::kRule;
  // A process's row has one cell, and may name anything.
  const bool is_furniture = in_tables && starts_with(text, "|") &&
                            (split(text, "|").size() < 2 || !names_brand_or_driver(text));
  if (is_furniture || is_chatter(line) || starts_with(text, "MIG ") || starts_with(text, "==> ") ||
      is_date(text) || is_prompt(text)) {
    return Form::kNothing;
  }
  if (header_columns(cells_of(text))) return Form::kHeader;
  const bool is_launchers = line.node == "clush" || starts_with(line.node, "pdsh@");
  return is_launchers || is_complaint(lowercase(line.node + text)) ? Form::kComplaint
                                                                   : Form::kOther;
}

// The tables of one node, or of all where no prefix tells them apart.
class Tables {
 public:
  void add_banner(const NodeLine& line) {
    const Driver driver = smi::read_banner(line.text, line.where());
    drivers_.insert(details(driver));
    tables_.push_back({&line, driver});
  }

  void add_row(const NodeLine& line) { tables_.back().rows.push_back(&line); }

  void report(Census& census) const {
    const auto has_rows = [](const Table& table) { return !table.rows.empty(); };
    for (const Table& table : tables_) {
      // Sorting puts all rows first.
      if (table.banner != nullptr && !has_rows(table) && !has_rows(tables_[0])) {
        fail({table.banner->where(), ": the table names a driver, but no GPU"});
      }
      if (drivers_.size() > 1 && has_rows(table) == (table.banner == nullptr)) {
        fail({(has_rows(table) ? table.rows[0] : table.banner)->where(),
              ": the tables are cut or out of order, so it is not clear which GPU has which "
              "driver"});
      }
      for (const NodeLine* row : table.rows) {
        census.add({row->where(), std::string(smi::gpu_in_table(row->text)), "",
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
  std::vector<Table> tables_ = {Table()};  // the first is for rows above every banner
  std::set<std::string> drivers_;
};

class LineReader {
 public:
  LineReader(std::string_view text, Census& census) : lines_(node_lines(text)), census_(census) {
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
      // A host may be called p100.
      if (is_heading && *form == Form::kOther && text.find_first_of(" ,;\t") == text.npos) continue;
      const bool leads_in = first_block != forms_.end() && form < first_block;
      read_line(lines_[form - forms_.begin()], *form, leads_in || precedes_block(form));
    }
    for (const auto& [node, tables] : tables_) tables.report(census_);
    // What a node says in place of its GPUs may be anything.
    if (answering_.empty() || answering_ == std::set<std::string>{""}) return;
    for (const auto& [node, line] : titled_) {
      if (!node.empty() && answering_.count(node) == 0) complain(*line);
    }
  }

 private:
  static bool opens_block(Form form) { return form <= Form::kRule; }

  [[noreturn]] static void complain(const NodeLine& line) {
    fail({line.where(), " says ", quote(line.text.substr(0, 100)),
          ", so GPUs may be missing; if none are, delete that line"});
  }

  static Columns columns_of(const NodeLine& header) {
    return header_columns(cells_of(header.text)).value_or(Columns());
  }

  bool precedes_block(std::vector<Form>::const_iterator form) const {
    if (*form != Form::kOther) return false;
    const auto next =
        std::find_if(form + 1, forms_.end(), [](Form one) { return one != Form::kNothing; });
    return next != forms_.end() && opens_block(*next);
  }

  void read_line(const NodeLine& line, Form form, bool may_be_title) {
    if (form <= Form::kListRow) answering_.insert(line.node);
    if (form == Form::kJson) {
      read_value(line);
    } else if (form == Form::kBanner) {
      tables_[line.node].add_banner(line);
    } else if (form == Form::kTableRow) {
      tables_[line.node].add_row(line);
    } else if (form == Form::kListRow) {
      census_.add({line.where(), std::string(smi::gpu_in_list(line.text))});
    } else if (form == Form::kHeader) {
      headers_[line.node] = columns_of(line);
    } else if (form == Form::kComplaint) {
      complain(line);
    } else if (form == Form::kOther) {
      read_other(line, may_be_title);
    }
  }

  void read_value(const NodeLine& line) {
    try {
      read_json(line.text, "its list of GPUs", census_);
    } catch (const Error& error) {
      fail({"in the JSON from ", line.where(), " on, ", error.what()});
    }
  }

  void read_other(const NodeLine& line, bool may_be_title) {
    const Strings cells = cells_of(line.text);
    titled_.emplace(line.node, &line);
    if (may_be_title && titles_.count(line.text) > 0) return;
    if (may_be_title && rows_.count(line.text) == 0 && !mentions_gpu(cells)) {
      titles_.insert(line.text);
      if (titles_.size() <= kMostTitles) return;
      fail({"it has more than the limit of ", decimal(kMostTitles), " titles"});
    }
    if (may_be_title) rows_.insert(line.text);
    answering_.insert(line.node);
    // Sorting moves a header below its rows.
    const auto own = headers_.find(line.node);
    census_.add(read_row(cells, own != headers_.end() ? own->second : first_header_, line.where()));
  }

  std::vector<NodeLine> lines_;
  std::vector<Form> forms_;
  Census& census_;
  Columns first_header_;
  std::map<std::string, Columns> headers_;
  std::map<std::string, Tables> tables_;
  std::set<std::string> answering_;                // the nodes that list GPUs
  std::map<std::string, const NodeLine*> titled_;  // the first other line of each node
  std::set<std::string> titles_;                   // looking a name up is slow
  std::set<std::string> rows_;
};

}  // namespace

void read_lines(std::string_view text, Census& census) { LineReader(text, census).read(); }

}  // namespace torch_arch_guard::machine_files
