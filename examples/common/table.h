#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace examples {

// The numbers in a delimited text file.
struct Table {
  struct Row {
    size_t line;  // Where the row starts in the file, from 1.
    std::vector<double> values;
  };

  // Throws std::runtime_error with "PATH:LINE: `cause`".
  [[noreturn]] void Fail(size_t line, const std::string& cause) const;

  std::string path;
  std::vector<size_t> columns;  // For each of a row's values, its column in the file, from 0.
  std::vector<Row> rows;
};

// Given a header, returns the columns to read, in the order wanted; or none, if it cannot tell.
using PickColumns = std::vector<size_t> (*)(const std::vector<std::string>& header);

// Reads one or more rows of `columns` finite numbers, as people and spreadsheets save them:
// separated by commas, semicolons, tabs, bars or spaces; quoted or not; with a decimal point or
// comma. Title lines and a header before the first row are skipped, as are blank rows, repeats
// of the header, and the columns that `pick` leaves out. Anything else throws std::runtime_error
// naming the file, the line and the cause.
Table ReadTable(const std::string& path, size_t columns, PickColumns pick);

}  // namespace examples
