#include "core/transport/registry.h"

#include <tensorpipe/transport/ibv/factory.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"

namespace weft::transport {
namespace {

constexpr size_t kMaxNameBytes = 32;

// A name is a word of a worker's address.
bool IsName(const std::string& name) {
  return !name.empty() && name.size() <= kMaxNameBytes && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-';
  });
}

}  // namespace

std::vector<TransportEntry> TransportEntry::BuiltIn() {
  return {
      {.name = "shm", .priority = 200},
      {.name = "ibv",
       .priority = 100,
       .is_default = false,
       .create = tensorpipe::transport::ibv::create},
      {.name = "tcp", .priority = 0},
  };
}

// docs/transports.md has the measurements behind these defaults.
std::vector<ChannelEntry> ChannelEntry::BuiltIn() {
  return {
      {.name = "cma", .priority = 200, .is_default = false},
      {.name = "mpt", .priority = 100, .is_default = false},
      {.name = "basic", .priority = 0},
  };
}

template <class Entry>
Registry<Entry>::Registry() : entries_(Entry::BuiltIn()) {}

template <class Entry>
absl::Status Registry<Entry>::Add(Entry entry) {
  if (!IsName(entry.name)) {
    return InvalidArgument("a %s's name is 1 to %d letters, digits, '_' and '-', not \"%s\"",
                           Entry::kKind, kMaxNameBytes, entry.name);
  }
  if (std::ranges::count(entries_, entry.name, &Entry::name) > 0) {
    return Failure(Code::kAlreadyExists, "there is already a %s \"%s\"", Entry::kKind, entry.name);
  }
  if (!entry.create) {
    return InvalidArgument("%s \"%s\" has no function to create it", Entry::kKind, entry.name);
  }
  Insert(std::move(entry));
  return absl::OkStatus();
}

template <class Entry>
absl::Status Registry<Entry>::SetPriority(const std::string& name, int priority) {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  if (found == entries_.end()) return Unknown(name);
  Entry entry = std::move(*found);
  entries_.erase(found);
  entry.priority = priority;
  Insert(std::move(entry));
  return absl::OkStatus();
}

template <class Entry>
absl::StatusOr<std::vector<Entry>> Registry<Entry>::Select(
    const std::vector<std::string>& names) const {
  for (const std::string& name : names) {
    if (std::ranges::count(entries_, name, &Entry::name) == 0) return Unknown(name);
  }
  std::vector<Entry> selected = entries_;
  std::erase_if(selected, [&](const Entry& entry) {
    return names.empty() ? !entry.is_default : std::ranges::count(names, entry.name) == 0;
  });
  return selected;
}

template <class Entry>
void Registry<Entry>::Insert(Entry entry) {
  const auto place =
      std::ranges::upper_bound(entries_, entry.priority, std::greater(), &Entry::priority);
  entries_.insert(place, std::move(entry));
}

template <class Entry>
absl::Status Registry<Entry>::Unknown(const std::string& name) const {
  std::vector<std::string> known;
  for (const bool defaults : {true, false}) {
    for (const Entry& entry : entries_) {
      if (entry.is_default == defaults) known.push_back(entry.name);
    }
  }
  return InvalidArgument("unknown %s \"%s\"; choose from %s", Entry::kKind, name,
                         absl::StrJoin(known, ", "));
}

template class Registry<TransportEntry>;
template class Registry<ChannelEntry>;

}  // namespace weft::transport
