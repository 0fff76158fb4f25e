// Reads a trace from libyaml's events, so nothing that nests deeper than a trace is ever built.

#include <yaml.h>

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/base/file.h"
#include "core/tensor/dtype.h"
#include "core/tracer/sections.h"

namespace weft {
namespace {

// The current event of a YAML stream.
class Events {
 public:
  Events(std::string_view yaml, const std::string& name) : yaml_(yaml), name_(name) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(
        &parser_, reinterpret_cast<const unsigned char*>(yaml.empty() ? "" : yaml.data()),
        yaml.size());
  }
  ~Events() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;

  yaml_event_type_t Next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    const char* problem = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (parser_.error == YAML_READER_ERROR) {
      const std::string_view before = yaml_.substr(0, parser_.problem_offset);
      RejectAt(std::ranges::count(before, '\n'),
               absl::StrFormat("%s; a trace is text, saved as UTF-8", problem));
    }
    const bool tab =
        parser_.buffer.pointer < parser_.buffer.last && *parser_.buffer.pointer == '\t';
    RejectAt(parser_.problem_mark.line, tab ? "YAML is indented with spaces, and this is a tab"
                                            : absl::StrFormat("this is not YAML: %s", problem));
  }

  yaml_event_type_t type() const { return event_.type; }

  // Of a scalar, which `what` describes.
  std::string Text(std::string_view what) const {
    if (type() != YAML_SCALAR_EVENT) Reject(absl::StrFormat("expected %s", what));
    return std::string(absl::StripAsciiWhitespace(
        {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length}));
  }

  bool IsNull() const {
    if (type() != YAML_SCALAR_EVENT) return false;
    const std::string text = absl::AsciiStrToLower(Text(""));
    return text.empty() || text == "~" || text == "null";
  }

  [[noreturn]] void Reject(const std::string& problem) const {
    RejectAt(event_.start_mark.line, problem);
  }

 private:
  [[noreturn]] void RejectAt(size_t lines_before, const std::string& problem) const {
    Throw(InvalidArgument("%s:%d: %s", name_, lines_before + 1, problem));
  }

  const std::string_view yaml_;
  const std::string& name_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

std::string Quoted(const std::string& text) {
  return "\"" + absl::CHexEscape(text.substr(0, 80)) + "\"";
}

std::string Name(const Events& events) {
  const auto is_part = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == ':' || c == '.' || c >= 0x80;
  };
  std::string name = events.Text("a name");
  if (name.empty() || !std::ranges::all_of(name, is_part) || name.ends_with(':')) {
    events.Reject(Quoted(name) + " is not a name; give each its own line, as in \"  - name\"");
  }
  return name;
}

std::string LowerCaseName(const Events& events) { return absl::AsciiStrToLower(Name(events)); }

// Also as PyTorch prints one: "torch.ops.aten.relu.default".
std::string Operator(const Events& events) {
  std::string name(absl::StripSuffix(absl::StripPrefix(Name(events), "torch.ops."), ".default"));
  if (name.find("::") != std::string::npos) return name;
  const size_t dot = name.find('.');
  if (dot == std::string::npos) {
    events.Reject(
        absl::StrFormat("the operator %s needs its namespace, as in aten::%s", name, name));
  }
  return name.replace(dot, 1, "::");
}

// Also as PyTorch names one: "torch.float32", "Float".
std::string Dtype(const Events& events) {
  constexpr std::pair<std::string_view, DType> kAliases[] = {
      {"float", DType::kFloat32}, {"double", DType::kFloat64}, {"half", DType::kFloat16},
      {"long", DType::kInt64},    {"int", DType::kInt32},      {"short", DType::kInt16},
      {"char", DType::kInt8},     {"byte", DType::kUInt8}};
  std::string name(absl::StripPrefix(LowerCaseName(events), "torch."));
  for (const auto& [alias, dtype] : kAliases) {
    if (name == alias) return std::string(DTypeName(dtype));
  }
  std::vector<std::string> known;
  for (const DType dtype : kAllDTypes) known.emplace_back(DTypeName(dtype));
  if (std::ranges::count(known, name) > 0) return name;
  events.Reject(
      absl::StrFormat("%s is not a dtype; those are %s", Quoted(name), absl::StrJoin(known, ", ")));
}

// A list, one item or nothing.
void ReadList(Events& events, std::string (*read_item)(const Events&), Trace::Names& names) {
  if (events.Next() != YAML_SEQUENCE_START_EVENT) {
    if (!events.IsNull()) names.insert(read_item(events));
    return;
  }
  while (events.Next() != YAML_SEQUENCE_END_EVENT) {
    if (!events.Text("a name").empty()) names.insert(read_item(events));
  }
}

void ReadKernels(Events& events, Trace& trace) {
  if (events.Next() != YAML_MAPPING_START_EVENT) {
    if (events.IsNull()) return;
    if (events.type() == YAML_SEQUENCE_START_EVENT && events.Next() == YAML_SEQUENCE_END_EVENT) {
      return;
    }
    events.Reject("expected a line for each kernel, such as \"  Relu: [float32]\"");
  }
  while (events.Next() != YAML_MAPPING_END_EVENT) {
    ReadList(events, Dtype, trace.kernel_dtypes[Name(events)]);
  }
}

void ReadVersion(Events& events) {
  events.Next();
  const std::string text = events.Text("a number");
  if (double version = 0; absl::SimpleAtod(text, &version) && version == tracer::kVersion) return;
  events.Reject(absl::StrFormat(
      "this Tensorweft reads traces of version %d, not %s; use a newer one, or trace again",
      tracer::kVersion, Quoted(text)));
}

void ReadSection(Events& events, const std::string& key, Trace& trace) {
  std::string keys = "version";
  for (const auto& [known, names] : tracer::kSections) {
    keys += std::string(", ") + known;
    if (key != known) continue;
    if (names == nullptr) return ReadKernels(events, trace);
    const auto read_item = key.ends_with("_operators")       ? Operator
                           : names == &Trace::custom_classes ? Name
                                                             : LowerCaseName;
    return ReadList(events, read_item, trace.*names);
  }
  events.Reject(absl::StrFormat("a trace has no key %s; its keys are %s", Quoted(key), keys));
}

}  // namespace

Trace ParseTrace(std::string_view yaml, const std::string& name) {
  Events events(yaml, name);
  Trace trace;
  bool has_version = false;
  events.Next();
  while (events.Next() == YAML_DOCUMENT_START_EVENT) {
    if (events.Next() != YAML_MAPPING_START_EVENT && !events.IsNull()) {
      events.Reject("this is not a trace, which has lines such as \"version: 1\"");
    }
    while (events.Next() == YAML_SCALAR_EVENT) {
      const std::string key =
          absl::StrReplaceAll(absl::AsciiStrToLower(events.Text("")), {{"-", "_"}, {" ", "_"}});
      key == "version" ? ReadVersion(events) : ReadSection(events, key, trace);
      has_version = has_version || key == "version";
    }
    if (events.type() == YAML_MAPPING_END_EVENT) events.Next();
    if (events.type() != YAML_DOCUMENT_END_EVENT) events.Reject("expected a key");
  }
  if (!has_version) {
    Throw(InvalidArgument("%s: a trace needs the line \"version: %d\"", name, tracer::kVersion));
  }
  return trace;
}

Trace LoadTrace(const std::string& path) {
  constexpr size_t kMaxBytes = size_t{1} << 20;
  const std::string text = ReadAtMost(path, kMaxBytes + 1);
  if (text.size() > kMaxBytes) Throw(InvalidArgument("%s is over 1 MiB, so it is no trace", path));
  return ParseTrace(text, path);
}

}  // namespace weft
