#include "examples/common/table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "examples/common/text_file.h"

namespace examples {
namespace {

using Cells = std::vector<std::string>;

// Cuts text into rows of trimmed, unquoted cells.
class RowSplitter {
 public:
  RowSplitter(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool done() const { return rest_.empty(); }
  // The line on which the next row starts.
  size_t line() const { return line_; }
  bool unclosed_quote() const { return quoted_; }

  Cells Next() {
    Cells cells(1);
    while (!done()) {
      const char c = Take();
      std::string& cell = cells.back();
      if (c == '"' && (quoted_ || absl::StripAsciiWhitespace(cell).empty())) {
        if (quoted_ && rest_.starts_with('"')) {
          cell += Take();
        } else {
          quoted_ = !quoted_;
        }
      } else if (quoted_ || (c != separator_ && c != '\n')) {
        cell += c;
      } else if (c == '\n') {
        break;
      } else if (separator_ != ' ' || !cell.empty()) {
        cells.emplace_back();
      }
    }
    for (std::string& cell : cells) absl::StripAsciiWhitespace(&cell);
    return cells;
  }

 private:
  char Take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    if (c == '\n') ++line_;
    return c;
  }

  std::string_view rest_;
  const char separator_;
  size_t line_ = 1;
  bool quoted_ = false;
};

// Drops the empty cells at the end of a row, except among its first `kept`.
Cells Trimmed(Cells cells, size_t kept = 0) {
  while (cells.size() > kept && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> ParseNumber(absl::string_view cell) {
  double value = 0;
  if (absl::SimpleAtod(cell, &value) && std::isfinite(value)) return value;
  const size_t comma = cell.find(',');
  // The comma of "1,234" could mark decimals or thousands.
  if (comma == absl::string_view::npos || cell.size() - comma == 4) return std::nullopt;
  return ParseNumber(absl::StrReplaceAll(cell, {{",", "."}}));
}

// The separator that finds the most numbers at the start of the file.
char DetectSeparator(std::string_view text) {
  constexpr size_t kSampleBytes = 1 << 15;
  char best = ',';
  size_t most = 0;
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    size_t numbers = 0;
    for (RowSplitter rows(text.substr(0, kSampleBytes), separator); !rows.done();) {
      for (const std::string& cell : rows.Next()) numbers += ParseNumber(cell).has_value();
    }
    if (numbers > most) {
      best = separator;
      most = numbers;
    }
  }
  return best;
}

// A number, or what programs write where one is missing.
bool IsValue(absl::string_view word) {
  static constexpr std::array kMissing = {"?", "na", "n/a", "#n/a", "nan", "none", "null"};
  return ParseNumber(word) || std::ranges::any_of(kMissing, [word](const char* missing) {
           return absl::EqualsIgnoreCase(word, missing);
         });
}

// Tells a title or a header from a row of data, even a damaged one. Words are counted as well as
// cells, because a row with the wrong separator is one long cell.
bool IsText(const Cells& cells, size_t columns) {
  size_t filled_cells = 0;
  size_t value_cells = 0;
  size_t values = 0;
  size_t words = 0;
  for (const std::string& cell : cells) {
    filled_cells += !cell.empty();
    value_cells += IsValue(cell);
    for (const auto word : absl::StrSplit(cell, absl::ByAnyChar(",;|\t\n \""), absl::SkipEmpty())) {
      ++(IsValue(word) ? values : words);
    }
  }
  if (words == 0 || 2 * value_cells > filled_cells) return false;
  return values <= words || 2 * values < columns;
}

// pandas heads unnamed columns 0, 1, 2 and so on. Only a long run cannot be taken for data.
bool NumbersTheColumns(std::span<const std::string> cells) {
  constexpr size_t kShortestRun = 32;
  if (cells[0].empty()) cells = cells.subspan(1);  // It heads the row numbers.
  if (cells.size() <= kShortestRun) return false;
  const size_t first = cells[0] == "1" ? 1 : 0;
  // The last column is often a named or separately numbered label.
  for (size_t i = 0; i + 1 < cells.size(); ++i) {
    if (cells[i] != std::to_string(first + i)) return false;
  }
  return true;
}

std::string Quote(const std::string& cell) {
  constexpr size_t kShown = 40;
  return '"' + absl::Utf8SafeCEscape(cell.substr(0, kShown)) +
         (cell.size() > kShown ? "...\"" : "\"");
}

void AddRow(Table& table, size_t line, const Cells& cells, size_t width) {
  if (cells.size() != width) {
    table.Fail(line, absl::StrFormat("expected %d values but found %d, starting with %s", width,
                                     cells.size(), Quote(cells[0])));
  }
  std::vector<double> values;
  values.reserve(table.columns.size());
  for (const size_t column : table.columns) {
    const std::string& cell = cells[column];
    if (cell.empty()) table.Fail(line, absl::StrFormat("column %d is empty", column + 1));
    const std::optional<double> value = ParseNumber(cell);
    if (!value) {
      table.Fail(line, absl::StrFormat("column %d is %s; expected a plain number such as 1234.5",
                                       column + 1, Quote(cell)));
    }
    values.push_back(*value);
  }
  table.rows.push_back({line, std::move(values)});
}

}  // namespace

void Table::Fail(size_t line, const std::string& cause) const {
  throw std::runtime_error(absl::StrFormat("%s:%d: %s", path, line, cause));
}

Table ReadTable(const std::string& path, size_t columns, PickColumns pick) {
  const std::string text = absl::StrReplaceAll(
      ReadTextFile(path), {{"\u00A0", " "}, {"\u202F", " "}, {"\u200B", ""}});  // Unseen spaces.
  Table table{.path = path, .columns = std::vector<size_t>(columns)};
  std::iota(table.columns.begin(), table.columns.end(), 0);
  Cells header;
  for (RowSplitter rows(text, DetectSeparator(text)); !rows.done();) {
    const size_t line = rows.line();
    const Cells row = rows.Next();
    if (rows.unclosed_quote()) table.Fail(line, "a quotation mark is never closed");
    const Cells cells = Trimmed(row);
    if (cells.empty() || cells == header) continue;
    if (!table.rows.empty() || !(NumbersTheColumns(cells) || IsText(cells, columns))) {
      const size_t width = header.empty() ? columns : header.size();
      AddRow(table, line, Trimmed(row, width), width);
    } else if (std::vector<size_t> picked = pick(cells);
               header.empty() && picked.size() == columns) {
      header = cells;
      table.columns = std::move(picked);
    }
  }
  if (table.rows.empty()) {
    throw std::runtime_error(absl::StrFormat("%s: found no rows of %d numbers", path, columns));
  }
  return table;
}

}  // namespace examples
