#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/bytes.h"
#include "core/store/store.h"

// PyTorch's TCPStore protocol. A request is an opcode byte and its fields, with no overall length
// and no id. Requests take effect in order. There is no error reply: the server hangs up.
namespace weft::store {

// A blob is a u64 length and that many bytes, and a key is a blob. A list is a u64 count and its
// items. Each comment gives the fields, then the reply if there is one.
enum class Op : uint8_t {
  kValidate,     // u32 kMagic. Must come first.
  kSet,          // key, blob
  kCompareSet,   // key, expected blob, desired blob -> blob
  kGet,          // key -> blob, at once, and empty if the key is missing
  kAdd,          // key, i64 -> i64 sum
  kCheck,        // key list -> u8 kAllExist or kSomeMissing
  kWait,         // key list -> u8 kWaitOver, once all exist
  kCountKeys,    // -> i64
  kDelete,       // key -> i64, 1 if it existed
  kAppend,       // key, blob
  kMultiGet,     // key list -> a blob for each key
  kMultiSet,     // list of key and blob
  kCancelWait,   // -> u8 kWaitCancelled, which follows kWaitOver if the wait ended meanwhile
  kPing,         // u32 -> the same u32
  kQueuePush,    // key, blob
  kQueuePop,     // key -> i64 length before, then the oldest blob if there was one
  kQueueLength,  // key -> i64
  kListKeys,     // -> key list
  kBarrier,      // key, i64 n -> u8 kWaitOver, once n have arrived
};

inline constexpr uint32_t kMagic = 0x3C85F7CE;
inline constexpr uint8_t kAllExist = 0;
inline constexpr uint8_t kSomeMissing = 1;
inline constexpr uint8_t kWaitOver = 0;
inline constexpr uint8_t kWaitCancelled = 1;

// The first two limits are PyTorch's too. On the wire a key has a slash before it.
inline constexpr uint64_t kMaxKeyBytes = Store::kMaxKeyBytes + 1;
inline constexpr uint64_t kMaxValueBytes = Store::kMaxValueBytes;
inline constexpr uint64_t kMaxListLength = 1 << 18;
inline constexpr uint64_t kMaxRequestBytes = 64 << 20;  // Of keys and values together.

// Holds a call of a store that has no wire to the same limits.
absl::Status CheckSizes(absl::Span<const std::string> keys,
                        absl::Span<const std::string> values = {});

struct Request {
  Op op = Op::kValidate;
  std::vector<std::string> keys;
  std::vector<std::string> values;
  int64_t number = 0;
};

// Appends `request`, which must have the fields of its opcode. Fails if it is over a limit.
absl::Status Encode(const Request& request, ByteWriter& out);

// Decodes one connection's requests from bytes that may be hostile and may arrive in any pieces.
// It allocates only for bytes that have arrived.
class RequestParser {
 public:
  void Feed(std::string_view bytes);
  // The next request, or nothing until more bytes are fed. An error is final.
  absl::StatusOr<std::optional<Request>> Next();
  // Whether it has the beginning of a request, and nothing more to give without the rest.
  bool is_mid_request() const { return request_.has_value(); }

 private:
  // Each returns false, and consumes nothing, if the item is not all there.
  absl::StatusOr<bool> ReadOpcode();
  absl::StatusOr<bool> ReadField(Request& request);

  void DropConsumed();

  std::string input_;
  size_t consumed_ = 0;
  bool validated_ = false;

  // The request being read.
  std::optional<Request> request_;
  std::string_view fields_;  // Those still to come, ending with the current list item's.
  uint64_t items_left_ = 0;
  uint64_t request_bytes_ = 0;
};

}  // namespace weft::store
