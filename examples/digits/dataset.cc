#include "examples/digits/dataset.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "examples/common/table.h"

namespace digits {
namespace {

using examples::Table;

constexpr int kBrightest = 16;
constexpr int kLastLabel = 9;
constexpr char kDigits[] = "0123456789";

using Header = std::vector<std::string>;

bool NamesTheLabel(const std::string& name) {
  static constexpr std::array kNames = {"label", "labels", "target", "class", "digit", "y"};
  return std::ranges::any_of(
      kNames, [&](const char* known) { return absl::EqualsIgnoreCase(name, known); });
}

// "pixel" for "pixel12".
std::string Stem(const std::string& name) { return name.substr(0, name.find_first_of(kDigits)); }

// The numbers that end a name: {12} for "pixel12", {1, 4} for "pixel_1_4", none for "x1y4".
std::vector<int> Numbering(const std::string& name) {
  const size_t first_digit = name.find_first_of(kDigits);
  if (first_digit == std::string::npos) return {};
  std::vector<int> numbers;
  for (const auto part : absl::StrSplit(absl::string_view(name).substr(first_digit), '_')) {
    if (!absl::SimpleAtoi(part, &numbers.emplace_back())) return {};
  }
  return numbers;
}

// Of too many columns, the pixels are the 64 whose names start alike.
std::vector<size_t> AlikeColumns(const Header& header, const std::vector<size_t>& columns) {
  std::map<std::string, std::vector<size_t>> by_stem;
  for (const size_t column : columns) by_stem[Stem(header[column])].push_back(column);
  std::erase_if(by_stem, [](const auto& entry) { return entry.second.size() != kPixelsPerImage; });
  return by_stem.size() == 1 ? by_stem.begin()->second : std::vector<size_t>();
}

// The pixels, in the order of their names if those are all numbered, and then the label.
std::vector<size_t> PickColumns(const Header& header) {
  // pandas and R number the rows in a first column that has no name.
  const size_t first = header.size() > kPixelsPerImage + 1 && header[0].empty() ? 1 : 0;
  std::vector<size_t> columns(header.size() - first);
  std::iota(columns.begin(), columns.end(), first);
  const bool has_extras = columns.size() > kPixelsPerImage + 1;
  const auto named_label = std::ranges::find_if(header, NamesTheLabel);
  // Among extra columns the label needs its name, and no rival.
  if (has_extras && std::ranges::count_if(header, NamesTheLabel) != 1) return {};
  const size_t label = named_label != header.end() ? named_label - header.begin() : columns.back();
  std::erase(columns, label);
  if (has_extras) columns = AlikeColumns(header, columns);
  if (columns.size() != kPixelsPerImage) return {};

  const auto numbering = [&header](size_t column) { return Numbering(header[column]); };
  if (std::ranges::none_of(columns, &std::vector<int>::empty, numbering)) {
    std::ranges::stable_sort(columns, {}, numbering);
  }
  columns.push_back(label);
  return columns;
}

// Refusing fractions catches pixels that were divided by 16 already.
int WholeNumber(const Table& table, const Table::Row& row, size_t index, const char* what,
                int limit) {
  const double value = row.values[index];
  if (value < 0 || value > limit || value != std::floor(value)) {
    table.Fail(row.line, absl::StrFormat("column %d is %.15g; a %s is a whole number from 0 to %d",
                                         table.columns[index] + 1, value, what, limit));
  }
  return static_cast<int>(value);
}

}  // namespace

Dataset ReadDataset(const std::string& path) {
  const Table table = examples::ReadTable(path, kPixelsPerImage + 1, PickColumns);
  Dataset dataset;
  for (const Table::Row& row : table.rows) {
    for (size_t index = 0; index < kPixelsPerImage; ++index) {
      const int pixel = WholeNumber(table, row, index, "pixel", kBrightest);
      dataset.pixels.push_back(static_cast<float>(pixel) / kBrightest);
    }
    dataset.labels.push_back(WholeNumber(table, row, kPixelsPerImage, "label", kLastLabel));
  }
  return dataset;
}

}  // namespace digits
