#include "examples/digits/dataset.h"

#include <algorithm>
#include <cmath>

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

size_t LabelColumn(const std::vector<std::string>& header) {
  for (size_t column = 0; column < header.size(); ++column) {
    for (const char* name : {"label", "labels", "target", "class", "digit", "y"}) {
      if (absl::EqualsIgnoreCase(header[column], name)) return column;
    }
  }
  return kPixelsPerImage;
}

// The numbers that end a name: {12} for "pixel12", {1, 4} for "pixel_1_4", none for "x1y4".
std::vector<int> Numbering(const std::string& name) {
  const size_t first_digit = name.find_first_of("0123456789");
  if (first_digit == std::string::npos) return {};
  std::vector<int> numbers;
  for (const auto part : absl::StrSplit(absl::string_view(name).substr(first_digit), '_')) {
    if (!absl::SimpleAtoi(part, &numbers.emplace_back())) return {};
  }
  return numbers;
}

// The columns of the pixels, in the order of their names if a header numbers them all.
std::vector<size_t> PixelColumns(const std::vector<std::string>& header, size_t label_column) {
  std::vector<size_t> columns;
  for (size_t column = 0; column <= kPixelsPerImage; ++column) {
    if (column != label_column) columns.push_back(column);
  }
  const auto numbering = [&header](size_t column) { return Numbering(header[column]); };
  if (!header.empty() && std::ranges::none_of(columns, &std::vector<int>::empty, numbering)) {
    std::ranges::stable_sort(columns, {}, numbering);
  }
  return columns;
}

// Refusing fractions catches pixels that were divided by 16 already.
int WholeNumber(const Table& table, const Table::Row& row, size_t column, const char* what,
                int limit) {
  const double value = row.values[column];
  if (value < 0 || value > limit || value != std::floor(value)) {
    table.Fail(row.line, absl::StrFormat("column %d is %.15g; a %s is a whole number from 0 to %d",
                                         table.first_column + column, value, what, limit));
  }
  return static_cast<int>(value);
}

}  // namespace

Dataset ReadDataset(const std::string& path) {
  const Table table = examples::ReadTable(path, kPixelsPerImage + 1);
  const size_t label_column = LabelColumn(table.header);
  const std::vector<size_t> pixel_columns = PixelColumns(table.header, label_column);
  Dataset dataset;
  for (const Table::Row& row : table.rows) {
    for (const size_t column : pixel_columns) {
      const int pixel = WholeNumber(table, row, column, "pixel", kBrightest);
      dataset.pixels.push_back(static_cast<float>(pixel) / kBrightest);
    }
    dataset.labels.push_back(WholeNumber(table, row, label_column, "label", kLastLabel));
  }
  return dataset;
}

}  // namespace digits
