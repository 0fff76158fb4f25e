#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/bytes.h"

// What surrounds the values in a message. Requests flow from the end of a link that dialled, and
// replies the other way, so neither needs a tag.
namespace weft::rpc {

// Followed by the arguments, and then a CallNumber.
struct RequestHeader {
  uint64_t caller = 0;
  // A Scope's id, or 0.
  uint64_t scope = 0;
  // Nobody is in a hurry for the reply.
  bool lazy = false;
  // Part of shutdown itself, and so not work that shutdown waits for.
  bool uncounted = false;
  std::string_view function;

  void WriteTo(ByteWriter& bytes) const;
  static RequestHeader ReadFrom(ByteReader& bytes);
};

struct CallNumber {
  // Counts the caller's links to this callee, so that the callee can fence an older one.
  uint64_t epoch = 0;
  uint64_t call = 0;

  void WriteTo(ByteWriter& bytes) const { bytes.Fixed(*this); }
  // Removes it from the end of `request`. The call is 0 if there was none.
  static CallNumber TakeFrom(std::string_view& request);
};

// Followed by the result if the status is OK.
struct ReplyHeader {
  uint64_t call = 0;
  absl::Status status;

  void WriteTo(ByteWriter& bytes) const;
  static ReplyHeader ReadFrom(ByteReader& bytes);
};

}  // namespace weft::rpc
