#include "examples/common/table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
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

  // The next row, without the empty cells at its end.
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
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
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
bool NumbersTheColumns(const Cells& cells) {
  constexpr size_t kShortestRun = 32;
  if (cells.size() <= kShortestRun) return false;
  const size_t first = cells[0] == "1" ? 1 : 0;
  // The last column is often a named or separately numbered label.
  for (size_t i = 0; i + 1 < cells.size(); ++i) {
    if (cells[i] != std::to_string(first + i)) return false;
  }
  return true;
}

bool IsPreamble(const Cells& cells, size_t columns) {
  return NumbersTheColumns(cells) || IsText(cells, columns);
}

// A header whose first column, one too many, has no name.
bool HeadsRowNumbers(const Cells& cells, size_t columns) {
  return cells.size() == columns + 1 && cells[0].empty() &&
         IsPreamble(Cells(cells.begin() + 1, cells.end()), columns);
}

std::string Quote(const std::string& cell) {
  constexpr size_t kShown = 40;
  return '"' + absl::Utf8SafeCEscape(cell.substr(0, kShown)) +
         (cell.size() > kShown ? "...\"" : "\"");
}

void AddRow(Table& table, size_t line, const Cells& cells, size_t columns) {
  if (cells.size() != columns) {
    table.Fail(line, absl::StrFormat("expected %d values but found %d, starting with %s", columns,
                                     cells.size(), Quote(cells[0])));
  }
  std::vector<double> values;
  values.reserve(columns);
  for (const std::string& cell : cells) {
    const size_t column = table.first_column + values.size();
    if (cell.empty()) table.Fail(line, absl::StrFormat("column %d is empty", column));
    const std::optional<double> value = ParseNumber(cell);
    if (!value) {
      table.Fail(line, absl::StrFormat("column %d is %s; expected a plain number such as 1234.5",
                                       column, Quote(cell)));
    }
    values.push_back(*value);
  }
  table.rows.push_back({line, std::move(values)});
}

}  // namespace

void Table::Fail(size_t line, const std::string& cause) const {
  throw std::runtime_error(absl::StrFormat("%s:%d: %s", path, line, cause));
}

Table ReadTable(const std::string& path, size_t columns) {
  const std::string text = absl::StrReplaceAll(
      ReadTextFile(path), {{"\u00A0", " "}, {"\u202F", " "}, {"\u200B", ""}});  // Unseen spaces.
  Table table{.path = path};
  for (RowSplitter rows(text, DetectSeparator(text)); !rows.done();) {
    const size_t line = rows.line();
    Cells cells = rows.Next();
    if (rows.unclosed_quote()) table.Fail(line, "a quotation mark is never closed");
    if (cells.empty()) continue;
    if (table.rows.empty() && HeadsRowNumbers(cells, columns)) table.first_column = 2;
    if (table.first_column == 2) cells.erase(cells.begin());
    if (cells.empty()) table.Fail(line, "expected values after the first column");
    if (cells == table.header) continue;
    if (table.rows.empty() && IsPreamble(cells, columns)) {
      if (cells.size() == columns && table.header.empty()) table.header = std::move(cells);
    } else {
      AddRow(table, line, cells, columns);
    }
  }
  if (table.rows.empty()) {
    throw std::runtime_error(absl::StrFormat("%s: found no rows of %d numbers", path, columns));
  }
  return table;
}

}  // namespace examples
