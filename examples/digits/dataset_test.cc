#include "examples/digits/dataset.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <stdexcept>

#include "absl/strings/str_replace.h"

namespace digits {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Pixels that count up from `first` and wrap after 16, each followed by a comma.
std::string Pixels(int first) {
  std::string text;
  for (int i = 0; i < kPixelsPerImage; ++i) text += std::to_string((first + i) % 17) + ",";
  return text;
}

std::string Names(const std::string& prefix) {
  std::string text;
  for (int i = 0; i < kPixelsPerImage; ++i) text += prefix + std::to_string(i) + ",";
  return text;
}

std::string TwoRows() { return Pixels(0) + "7\n" + Pixels(5) + "9\n"; }

std::string Replaced(const char* from, const char* to) {
  return absl::StrReplaceAll(TwoRows(), {{from, to}});
}

std::string Utf16(const std::string& ascii, bool little_endian) {
  std::string bytes;
  for (const char c : ascii) bytes += little_endian ? std::string{c, 0} : std::string{0, c};
  return bytes;
}

Dataset Read(const std::string& content) {
  const std::string path = testing::TempDir() + "input.csv";
  std::ofstream(path, std::ios::binary) << content;
  return ReadDataset(path);
}

void ExpectFailure(const std::string& content, const std::string& message) {
  EXPECT_THAT([&] { Read(content); },
              ThrowsMessage<std::runtime_error>(HasSubstr("input.csv" + message)));
}

TEST(DatasetTest, ReadsTheShippedDigits) {
  const Dataset dataset = ReadDataset("examples/digits/data/digits.csv");
  ASSERT_EQ(dataset.labels.size(), 1797);
  ASSERT_EQ(dataset.pixels.size(), 1797 * kPixelsPerImage);
  EXPECT_EQ(dataset.pixels[3], 13.0F / 16);
  EXPECT_EQ(dataset.labels[2], 2);
  EXPECT_EQ(dataset.labels.back(), 8);
}

TEST(DatasetTest, EveryWayOfSavingGivesTheSameData) {
  const std::string header = Names("pixel ") + "label\n";
  const std::map<std::string, std::string> files = {
      {"plain", TwoRows()},
      {"semicolons", Replaced(",", ";")},
      {"tabs", Replaced(",", "\t")},
      {"aligned with spaces", Replaced(",", "   ")},
      {"padded", Replaced(",", " ,\t\u00A0")},
      {"quoted", Replaced(",7,", ", \"7\" ,")},
      {"decimal points", Replaced(",", ".0,")},
      {"decimal commas", Replaced(",", ",00;")},
      {"exponents", Replaced(",", ".000e+00,")},
      {"CRLF", Replaced("\n", "\r\n")},
      {"CR", Replaced("\n", "\r")},
      {"blank rows", "\n" + Replaced("\n", "\n\n , ,,\n")},
      {"trailing separators", Replaced("\n", ",,\n")},
      {"no last newline", Pixels(0) + "7\n" + Pixels(5) + "9"},
      {"UTF-8 mark", "\xEF\xBB\xBF" + TwoRows()},
      {"UTF-16LE", "\xFF\xFE" + Utf16(Replaced("\n", "\r\n"), true)},
      {"UTF-16BE", "\xFE\xFF" + Utf16(TwoRows(), false)},
      {"UTF-16 without a mark", Utf16(TwoRows(), true)},
      {"header", header + TwoRows()},
      {"numbered header", Names("") + "64\n" + TwoRows()},
      {"repeated header", header + Pixels(0) + "7\n" + header + Pixels(5) + "9\n"},
      {"titles", "Digits, 8 x 8\nYear,1998\n\"two\n\"\"lines\"\"\"\n\n" + header + TwoRows()},
      {"separator hint", "sep=;\n" + Replaced(",", ";")},
      {"row numbers", "," + Names("") + "64\n0," + Pixels(0) + "7\n1," + Pixels(5) + "9"},
      {"remarks", Names("p") + "label,Remarks\n" + Pixels(0) + "7,\"ok, 2\"\n" + Pixels(5) + "9,"},
      {"ids", "id,y," + Names("p") + "fold1\na,7," + Pixels(0) + "1\nb,9," + Pixels(5) + "2"},
      {"label first", "Label," + Names("p") + "\n7," + Pixels(0) + "\n9," + Pixels(5)},
  };
  std::vector<float> pixels;
  for (const int first : {0, 5}) {
    for (int i = 0; i < kPixelsPerImage; ++i) {
      pixels.push_back(static_cast<float>((first + i) % 17) / 16);
    }
  }
  for (const auto& [name, content] : files) {
    SCOPED_TRACE(name);
    const Dataset dataset = Read(content);
    EXPECT_EQ(dataset.pixels, pixels);
    EXPECT_THAT(dataset.labels, testing::ElementsAre(7, 9));
  }
}

TEST(DatasetTest, NumberedNamesOrderThePixels) {
  const std::string swapped = absl::StrReplaceAll(Names("p"), {{"p0,", "p10,"}, {"p10,", "p0,"}});
  const Dataset dataset = Read(swapped + "label\n" + TwoRows());
  EXPECT_EQ(dataset.pixels[0], 10.0F / 16);
  EXPECT_EQ(dataset.pixels[2], 2.0F / 16);
  EXPECT_EQ(dataset.pixels[10], 0);
}

TEST(DatasetTest, ExtraColumnsAreNeverGuessedAt) {
  const std::string row = Pixels(0) + "7,1\n";
  for (const char* names : {"kind,fold\n", "label,class\n", "label,p64\n"}) {
    ExpectFailure(Names("p").append(names).append(row), ":2: expected 65 values but found 66");
  }
  ExpectFailure(Names("p") + "label,fold\n" + row.substr(2), ":2: expected 66 values but found 65");
  ExpectFailure("id," + Names("p") + "label\n1," + Pixels(0) + "10", ":2: column 66 is 10");
}

TEST(DatasetTest, ADamagedFirstRowIsNotAHeader) {
  ExpectFailure("x" + TwoRows(), ":1: column 1 is \"x0\"");
  ExpectFailure(Pixels(0) + "seven\n" + TwoRows(), ":1: column 65 is \"seven\"");
  ExpectFailure("0,0,5\n" + TwoRows(), ":1: expected 65 values but found 3");
  ExpectFailure(absl::StrReplaceAll(Pixels(0), {{",", ";"}}) + "x\n" + TwoRows(),
                ":1: expected 65 values but found 1");
  ExpectFailure("NA,NA,NA\n" + TwoRows(), ":1: expected 65 values but found 3");
}

TEST(DatasetTest, NamesTheLineAndTheCause) {
  const std::string after_first = Pixels(0).substr(1) + "7\n";
  const std::map<std::string, std::string> rows = {
      {after_first, "column 1 is empty"},
      {"nan" + after_first, "column 1 is \"nan\""},
      {"\"1,000\"" + after_first, "column 1 is \"1,000\""},
      {"17" + after_first, "column 1 is 17; a pixel is a whole number from 0 to 16"},
      {"-1" + after_first, "column 1 is -1"},
      {"0.25" + after_first, "column 1 is 0.25"},
      {Pixels(0) + "10", "column 65 is 10; a label is a whole number from 0 to 9"},
      {Pixels(0), "column 65 is empty"},
      {Pixels(0).substr(2) + "7", "expected 65 values but found 64"},
      {Pixels(0) + "1,1", "expected 65 values but found 66"},
      {"Total", "expected 65 values but found 1, starting with \"Total\""},
      {"\"" + TwoRows(), "a quotation mark is never closed"},
      {std::string(1, '\0'), "a zero byte"},
  };
  for (const auto& [row, cause] : rows) {
    ExpectFailure("\"A\r\ntitle\"\r\n" + TwoRows().append(row), ":5: " + cause);
  }
}

TEST(DatasetTest, RefusesWhatIsNoTable) {
  ExpectFailure("", ": found no rows of 65 numbers");
  ExpectFailure(Names("p") + "label\n", ": found no rows of 65 numbers");
  ExpectFailure("PK\3\4", ": a workbook or a compressed file");
  ExpectFailure(Utf16(TwoRows(), true) + "0", ":3: the UTF-16LE text is damaged or cut short");
  EXPECT_THAT([] { ReadDataset("absent.csv"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("absent.csv: No such file")));
  EXPECT_THAT([] { ReadDataset("examples"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("examples: Is a directory")));
}

}  // namespace
}  // namespace digits
