#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorpipe {
namespace transport {
class Context;
}
namespace channel {
class Context;
}
}  // namespace tensorpipe

namespace weft::transport {

// What carries a link's bytes.
struct TransportEntry {
  static constexpr char kKind[] = "transport";
  static std::vector<TransportEntry> BuiltIn();

  // Letters, digits, '_' and '-'. Workers match their entries by it.
  std::string name;
  // The highest that both workers can use is chosen.
  int priority = 0;
  // Whether an empty list of names includes it.
  bool is_default = true;
  // Called once for each network. Null for those that the library implements itself.
  std::function<std::shared_ptr<tensorpipe::transport::Context>()> create;
  // What the context is asked to listen on. By default, a free port at the worker's own address.
  std::string listen_address;
};

// How large tensors cross a link. The fields are those of a transport.
struct ChannelEntry {
  static constexpr char kKind[] = "channel";
  static std::vector<ChannelEntry> BuiltIn();

  std::string name;
  int priority = 0;
  bool is_default = true;
  // Called once for each network, to learn what it can reach, and once for each link that uses it.
  std::function<std::shared_ptr<tensorpipe::channel::Context>()> create;
};

// A plain value that starts with the built-in entries, and takes TensorPipe plug-ins beside them.
template <class Entry>
class Registry {
 public:
  Registry();

  // Refuses a malformed or taken name, and an entry without `create`.
  absl::Status Add(Entry entry);
  absl::Status SetPriority(const std::string& name, int priority);

  // Highest priority first. Of equals, the one that had that priority first.
  const std::vector<Entry>& entries() const { return entries_; }
  // The named entries, or the default ones if `names` is empty, in the order of entries().
  absl::StatusOr<std::vector<Entry>> Select(const std::vector<std::string>& names) const;

 private:
  void Insert(Entry entry);
  absl::Status Unknown(const std::string& name) const;

  std::vector<Entry> entries_;
};

using TransportRegistry = Registry<TransportEntry>;
using ChannelRegistry = Registry<ChannelEntry>;

}  // namespace weft::transport
