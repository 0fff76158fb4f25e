#include "core/model/safetensors_header.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>
#include <utility>

#include "core/base/error.h"

namespace weft {
namespace {

using Json = nlohmann::json;

// A first pass, which builds nothing, over what the parser proper would let through: unbounded
// nesting, and a repeated key, of which it silently keeps the last.
class StructureCheck final : public Json::json_sax_t {
 public:
  bool start_object(size_t) override { return Open(); }
  bool start_array(size_t) override { return Open(); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }
  bool key(std::string& name) override {
    if (!keys_.back().insert(name).second) {
      Throw(InvalidArgument("the header has the name \"%s\" twice", name));
    }
    return true;
  }
  bool parse_error(size_t position, const std::string&, const Json::exception&) override {
    Throw(InvalidArgument("the header is not valid JSON, at its byte %d", position));
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(int64_t) override { return true; }
  bool number_unsigned(uint64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool string(std::string&) override { return true; }
  bool binary(Json::binary_t&) override { return true; }

 private:
  // The format itself needs three levels.
  static constexpr size_t kMaxDepth = 16;

  bool Open() {
    if (keys_.size() == kMaxDepth) Throw(InvalidArgument("the header is nested too deeply"));
    keys_.emplace_back();
    return true;
  }
  bool Close() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
};

constexpr std::pair<std::string_view, DType> kDTypes[] = {
    {"BOOL", DType::kBool},   {"U8", DType::kUInt8},      {"I8", DType::kInt8},
    {"I16", DType::kInt16},   {"I32", DType::kInt32},     {"I64", DType::kInt64},
    {"F16", DType::kFloat16}, {"BF16", DType::kBFloat16}, {"F32", DType::kFloat32},
    {"F64", DType::kFloat64}};

DType ParseDType(const Json& description) {
  const auto field = description.find("dtype");
  if (field == description.end() || !field->is_string()) {
    Throw(InvalidArgument("\"dtype\" must be a string"));
  }
  const auto& name = field->get_ref<const std::string&>();
  for (const auto& [known, dtype] : kDTypes) {
    if (known == name) return dtype;
  }
  Throw(InvalidArgument("unsupported dtype \"%s\"", name));
}

Shape ParseSizes(const Json& description, const char* key) {
  const auto is_size = [](const Json& item) {
    return item.is_number_unsigned() && std::in_range<int64_t>(item.get<uint64_t>());
  };
  const auto field = description.find(key);
  if (field == description.end() || !field->is_array() ||
      !std::all_of(field->begin(), field->end(), is_size)) {
    Throw(InvalidArgument("\"%s\" must be a list of non-negative 64-bit integers", key));
  }
  Shape sizes;
  for (const Json& item : *field) sizes.push_back(item.get<int64_t>());
  return sizes;
}

SafetensorsEntry ParseEntry(const std::string& name, const Json& description) {
  try {
    SafetensorsEntry entry{name, ParseDType(description), ParseSizes(description, "shape")};
    const Shape offsets = ParseSizes(description, "data_offsets");
    if (offsets.size() != 2 || offsets[0] > offsets[1]) {
      Throw(InvalidArgument("\"data_offsets\" must be a start and an end, in that order"));
    }
    entry.begin = offsets[0];
    entry.end = offsets[1];
    if (const size_t bytes = DenseBytes(entry.shape, entry.dtype);
        bytes != entry.end - entry.begin) {
      Throw(InvalidArgument("%s%s takes %d bytes, but its offsets are %s", DTypeName(entry.dtype),
                            ToString(entry.shape), bytes, ToString(offsets)));
    }
    return entry;
  } catch (const Error& error) {
    Throw(InvalidArgument("tensor \"%s\": %s", name, error.message()));
  }
}

void CheckCoverage(const std::vector<SafetensorsEntry>& entries, uint64_t data_bytes) {
  uint64_t covered = 0;
  std::string_view previous;
  for (const SafetensorsEntry& entry : entries) {
    if (entry.end > data_bytes) {
      Throw(InvalidArgument("truncated: tensor \"%s\" ends at byte %d of the data, which has %d",
                            entry.name, entry.end, data_bytes));
    }
    if (entry.begin < covered) {
      Throw(InvalidArgument("tensors \"%s\" and \"%s\" overlap", previous, entry.name));
    }
    if (entry.begin > covered) {
      Throw(InvalidArgument("%d bytes before tensor \"%s\" belong to no tensor",
                            entry.begin - covered, entry.name));
    }
    covered = entry.end;
    previous = entry.name;
  }
  if (covered < data_bytes) {
    Throw(InvalidArgument("the last %d bytes belong to no tensor", data_bytes - covered));
  }
}

}  // namespace

std::vector<SafetensorsEntry> ParseSafetensorsHeader(std::string_view header, uint64_t data_bytes) {
  StructureCheck check;
  Json::sax_parse(header, &check);
  const Json root = Json::parse(header);
  if (!root.is_object()) Throw(InvalidArgument("the header is not a JSON object"));

  std::vector<SafetensorsEntry> entries;
  for (const auto& [name, description] : root.get_ref<const Json::object_t&>()) {
    if (name != "__metadata__") entries.push_back(ParseEntry(name, description));
  }
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return std::tie(a.begin, a.end) < std::tie(b.begin, b.end);
  });
  CheckCoverage(entries, data_bytes);
  return entries;
}

std::string FormatSafetensorsHeader(const std::vector<SafetensorsEntry>& entries,
                                    const std::map<std::string, std::string>& metadata) {
  Json header = Json::object();
  if (!metadata.empty()) header["__metadata__"] = metadata;
  for (const SafetensorsEntry& entry : entries) {
    if (entry.name == "__metadata__") Throw(InvalidArgument("no tensor may be named __metadata__"));
    const auto* dtype =
        std::ranges::find(kDTypes, entry.dtype, [](auto& known) { return known.second; });
    header[entry.name] = {{"dtype", dtype->first},
                          {"shape", std::vector(entry.shape.begin(), entry.shape.end())},
                          {"data_offsets", {entry.begin, entry.end}}};
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::exception&) {
    Throw(InvalidArgument("a name or the metadata is not UTF-8"));
  }
  text.append(-text.size() % 8, ' ');
  if (text.size() > kMaxSafetensorsHeaderBytes) {
    Throw(InvalidArgument("a header of %d bytes is over the limit of %d", text.size(),
                          kMaxSafetensorsHeaderBytes));
  }
  return text;
}

}  // namespace weft
