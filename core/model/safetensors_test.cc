#include "core/model/safetensors.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cstdio>
#include <fstream>

#include "core/base/bytes.h"
#include "core/tensor/testing.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using namespace std::string_literals;

std::string FileOf(std::string_view header, std::string_view data = "") {
  ByteWriter writer;
  writer.Fixed<uint64_t>(header.size());
  writer.Raw(header);
  writer.Raw(data);
  return std::string(writer.view());
}

std::string Entry(const char* name, const char* dtype, const char* shape, size_t begin,
                  size_t end) {
  return absl::StrFormat(R"("%s":{"dtype":"%s","shape":%s,"data_offsets":[%d,%d]})", name, dtype,
                         shape, begin, end);
}

// A file with `entries` and this many bytes of data.
std::string FileWith(const std::string& entries, size_t data_bytes) {
  return FileOf("{" + entries + "}", std::string(data_bytes, '\0'));
}

TEST(SafetensorsTest, WritesTheWidestTensorsFirstAfterAnAlignedHeader) {
  const Tensor pair = Tensor::FromData<uint8_t>({1, 2, 3, 4}, {2, 2});
  const Tensor transposed = Tensor::FromStorage(pair.storage(), DType::kUInt8, {2, 2}, {1, 2}, 0);
  const std::string file = SerializeSafetensors(
      {{"a", transposed}, {"b", Tensor::FromData<int16_t>({9}, {})}}, {{"k", "v"}});
  EXPECT_TRUE(file.ends_with("\x09\0\1\3\2\4"s));
  EXPECT_EQ(file.size() % 8, 6);
  EXPECT_THAT(file, ::testing::HasSubstr(R"("__metadata__":{"k":"v"})"));
  EXPECT_THAT(ParseSafetensors(file).at("a").ToVector<uint8_t>(), ElementsAre(1, 3, 2, 4));
}

TEST(SafetensorsTest, AFailedSaveLeavesTheEarlierFileAndNothingElse) {
  const std::string folder = ::testing::TempDir() + "saving";
  ASSERT_EQ(mkdir(folder.c_str(), 0700), 0);
  const std::string path = folder + "/weights";
  const Tensor one = Tensor::FromData<float>({1}, {1});
  SaveSafetensors(path, {{"x", one}});
  WEFT_EXPECT_ERROR(SaveSafetensors(path, {{"y", Tensor()}}), kInvalidArgument, "\"y\"");
  WEFT_EXPECT_ERROR(SaveSafetensors(path, {{"\xFF", one}}), kInvalidArgument, "UTF-8");
  WEFT_EXPECT_ERROR(SaveSafetensors(folder, {}), kInvalidArgument, "not a regular file");
  WEFT_EXPECT_ERROR(SaveSafetensors(folder + "/no/file", {}), kNotFound, "/no/file");
  EXPECT_EQ(LoadSafetensors(path).at("x").Item(), 1);
  EXPECT_EQ(std::remove(path.c_str()), 0);
  EXPECT_EQ(std::remove(folder.c_str()), 0);
}

TEST(SafetensorsTest, LoadsTheDigitsModel) {
  const auto tensors = LoadSafetensors("examples/digits/data/init.safetensors");
  ASSERT_EQ(tensors.size(), 6);
  EXPECT_EQ(Describe(tensors.at("fc1.weight")), "float32[128, 64]");
  EXPECT_EQ(Describe(tensors.at("fc3.bias")), "float32[10]");
  // The first elements of the first and the last tensor, as Python's struct module reads them.
  EXPECT_EQ(tensors.at("fc1.bias").data<float>()[0], 0.0509162098F);
  EXPECT_EQ(tensors.at("fc3.weight").data<float>()[0], 0.0172659755F);
}

TEST(SafetensorsTest, ReadsEveryDType) {
  const struct {
    const char* name;
    DType dtype;
    std::string bytes;
    double value;
  } cases[] = {{"BOOL", DType::kBool, "\x01", 1},
               {"U8", DType::kUInt8, "\xFE", 254},
               {"I8", DType::kInt8, "\xFE", -2},
               {"I16", DType::kInt16, "\x01\x02", 513},
               {"I32", DType::kInt32, "\0\0\x01\0"s, 65536},
               {"I64", DType::kInt64, "\0\0\0\0\x01\0\0\0"s, 0x1p32},
               {"F16", DType::kFloat16, "\0\x3E"s, 1.5},
               {"BF16", DType::kBFloat16, "\xC0\x3F", 1.5},
               {"F32", DType::kFloat32, "\0\0\xC0\x3F"s, 1.5},
               {"F64", DType::kFloat64, "\0\0\0\0\0\0\xF8\x3F"s, 1.5}};
  for (const auto& each : cases) {
    const std::string header = "{" + Entry("t", each.name, "[]", 0, each.bytes.size()) + "}";
    const Tensor tensor = ParseSafetensors(FileOf(header, each.bytes)).at("t");
    EXPECT_EQ(tensor.dtype(), each.dtype) << each.name;
    EXPECT_EQ(tensor.Item(), each.value) << each.name;
  }
}

TEST(SafetensorsTest, FollowsOffsetsAndSkipsMetadataAndPadding) {
  const std::string header = R"({"__metadata__":{"format":"pt"},)" +
                             Entry("a", "BOOL", "[2]", 2, 4) + "," + Entry("b", "U8", "[2]", 0, 2) +
                             "," + Entry("empty", "F32", "[0,3]", 2, 2) + "}   ";
  const auto tensors = ParseSafetensors(FileOf(header, "\x05\x06\x00\x09"s));
  ASSERT_EQ(tensors.size(), 3);
  EXPECT_THAT(tensors.at("b").ToVector<uint8_t>(), ElementsAre(5, 6));
  EXPECT_EQ(std::string(tensors.at("a").raw_data(), 2), "\x00\x01"s);
  EXPECT_EQ(Describe(tensors.at("empty")), "float32[0, 3]");
  EXPECT_TRUE(ParseSafetensors(FileOf("{}")).empty());
}

TEST(SafetensorsTest, AMalformedFileIsRefusedWithItsPathAndTheReason) {
  const std::string a = Entry("a", "F32", "[2]", 0, 8);
  const std::pair<std::string, const char*> cases[] = {
      {"", "0 bytes are too few"},
      {FileOf("{}").substr(0, 9), "the header takes 2 bytes, but only 1 follow"},
      {std::string(16, '\xFF'), "over the limit"},
      {"PK\x03\x04\0\0\x08\x08\0\0"s, "zip archive"},
      {"\x80\x02\x8A\x0Al\xFC\x9C\x46\xF9", "pickle"},
      {"\x1F\x8B\x08\x08 time", "gzip"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {"<!DOCTYPE html>", "web page"},
      {FileOf(""), "not valid JSON"},
      {FileOf("{\"a\":"), "not valid JSON"},
      {FileOf("{\"\xFF\":1}"), "not valid JSON"},
      {FileOf("[]"), "not a JSON object"},
      {FileOf(std::string(100000, '[')), "nested too deeply"},
      {FileWith(a + "," + a, 8), "\"a\" twice"},
      {FileWith(R"("a":1)", 0), R"(tensor "a": "dtype" must be)"},
      {FileWith(R"("a":{"dtype":"U8","shape":[]})", 1), "\"data_offsets\" must be"},
      {FileWith(R"("a":{"dtype":"U8","shape":[],"data_offsets":[0]})", 1), "a start and an end"},
      {FileWith(Entry("a", "U8", "[]", 1, 0), 1), "a start and an end"},
      {FileWith(Entry("a", "F8_E4M3", "[]", 0, 1), 1), "unsupported dtype \"F8_E4M3\""},
      {FileWith(Entry("a", "U8", "[-1]", 0, 1), 1), "\"shape\" must be"},
      {FileWith(Entry("a", "U8", "[1.0]", 0, 1), 1), "\"shape\" must be"},
      {FileWith(Entry("a", "U8", "[18446744073709551615]", 0, 1), 1), "\"shape\" must be"},
      {FileWith(Entry("a", "U8", "[4294967296,4294967296]", 0, 0), 0), "overflows"},
      {FileWith(Entry("a", "F32", "[3]", 0, 8), 8), "float32[3] takes 12 bytes"},
      {FileWith(Entry("a", "U8", "[1099511627776]", 0, size_t{1} << 40), 8), "truncated"},
      {FileWith(a, 7), "\"a\" ends at byte 8 of the data, which has 7"},
      {FileWith(a, 9), "the last 1 bytes"},
      {FileWith(a + "," + Entry("b", "F32", "[2]", 4, 12), 12), R"("a" and "b" overlap)"},
      {FileWith(a + "," + Entry("b", "F32", "[]", 12, 16), 16), "4 bytes before tensor \"b\""}};
  const std::string path = ::testing::TempDir() + "/malformed.safetensors";
  for (const auto& each : cases) {
    std::ofstream(path, std::ios::binary) << each.first;
    WEFT_EXPECT_ERROR(LoadSafetensors(path), kInvalidArgument, path, each.second);
    WEFT_EXPECT_ERROR(ParseSafetensors(each.first), kInvalidArgument, each.second);
  }
}

TEST(SafetensorsTest, WhatIsNoFileIsRefused) {
  const std::string directory = ::testing::TempDir();
  WEFT_EXPECT_ERROR(LoadSafetensors(directory + "/absent"), kNotFound, "absent", "No such file");
  WEFT_EXPECT_ERROR(LoadSafetensors(directory), kFailedPrecondition, directory, "Is a directory");
  const std::string pipe = directory + "/pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  WEFT_EXPECT_ERROR(LoadSafetensors(pipe), kInvalidArgument, pipe, "not a regular file");
  EXPECT_EQ(std::remove(pipe.c_str()), 0);
}

}  // namespace
}  // namespace weft
