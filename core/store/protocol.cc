#include "core/store/protocol.h"

#include <array>

#include "core/base/status_macros.h"

namespace weft::store {
namespace {

// The fields of each request, by opcode.
constexpr char kKey = 'k';
constexpr char kValue = 'v';
constexpr char kInt64 = 'n';
constexpr char kUint32 = 'u';
constexpr char kList = '*';  // A count, then the remaining fields that many times.
constexpr auto kLayouts = std::to_array<std::string_view>({
    "u",    // kValidate
    "kv",   // kSet
    "kvv",  // kCompareSet
    "k",    // kGet
    "kn",   // kAdd
    "*k",   // kCheck
    "*k",   // kWait
    "",     // kCountKeys
    "k",    // kDelete
    "kv",   // kAppend
    "*k",   // kMultiGet
    "*kv",  // kMultiSet
    "",     // kCancelWait
    "u",    // kPing
    "kv",   // kQueuePush
    "k",    // kQueuePop
    "k",    // kQueueLength
    "",     // kListKeys
    "kn",   // kBarrier
});
static_assert(kLayouts.size() == static_cast<size_t>(Op::kBarrier) + 1);

std::string_view LayoutOf(Op op) { return kLayouts[static_cast<size_t>(op)]; }

absl::Status CheckLimit(const char* what, uint64_t size, uint64_t limit) {
  if (size <= limit) return absl::OkStatus();
  return InvalidArgument("a store takes at most %d %s, not %d", limit, what, size);
}

absl::Status CheckListLength(uint64_t length) {
  return CheckLimit("keys in a request", length, kMaxListLength);
}

absl::Status CheckBlob(char field, uint64_t size, uint64_t earlier_bytes) {
  WEFT_RETURN_IF_ERROR(field == kKey ? CheckLimit("bytes in a key", size, kMaxKeyBytes)
                                     : CheckLimit("bytes in a value", size, kMaxValueBytes));
  return CheckLimit("bytes in a request", earlier_bytes + size, kMaxRequestBytes);
}

}  // namespace

absl::Status CheckSizes(absl::Span<const std::string> keys, absl::Span<const std::string> values) {
  WEFT_RETURN_IF_ERROR(CheckListLength(keys.size()));
  uint64_t bytes = 0;
  for (const std::string& key : keys) {
    WEFT_RETURN_IF_ERROR(CheckLimit("bytes in a key", key.size(), Store::kMaxKeyBytes));
    bytes += key.size() + 1;
  }
  for (const std::string& value : values) {
    WEFT_RETURN_IF_ERROR(CheckLimit("bytes in a value", value.size(), kMaxValueBytes));
    bytes += value.size();
  }
  return CheckLimit("bytes in a request", bytes, kMaxRequestBytes);
}

absl::Status Encode(const Request& request, ByteWriter& out) {
  out.Fixed(request.op);
  std::string_view fields = LayoutOf(request.op);
  uint64_t items = 1;
  if (fields.starts_with(kList)) {
    fields.remove_prefix(1);
    items = request.keys.size();
    WEFT_RETURN_IF_ERROR(CheckListLength(items));
    out.Fixed(items);
  }
  auto next_key = request.keys.begin();
  auto next_value = request.values.begin();
  uint64_t bytes = 0;
  for (; items > 0; --items) {
    for (const char field : fields) {
      if (field == kInt64) {
        out.Fixed(request.number);
      } else if (field == kUint32) {
        out.Fixed(static_cast<uint32_t>(request.number));
      } else {
        const std::string& blob = field == kKey ? *next_key++ : *next_value++;
        WEFT_RETURN_IF_ERROR(CheckBlob(field, blob.size(), bytes));
        bytes += blob.size();
        out.Fixed<uint64_t>(blob.size());
        out.Raw(blob);
      }
    }
  }
  return absl::OkStatus();
}

void RequestParser::Feed(std::string_view bytes) { input_.append(bytes); }

void RequestParser::DropConsumed() {
  // A copy, so that the room for one large value is not kept for good.
  if (consumed_ > 0) input_.substr(std::exchange(consumed_, 0)).swap(input_);
}

absl::StatusOr<std::optional<Request>> RequestParser::Next() {
  while (!request_ || !fields_.empty()) {
    WEFT_ASSIGN_OR_RETURN(const bool read, request_ ? ReadField(*request_) : ReadOpcode());
    if (read) continue;
    DropConsumed();
    return std::nullopt;
  }
  if (request_->op == Op::kValidate) {
    if (request_->number != kMagic) return InvalidArgument("wrong magic number");
    validated_ = true;
  }
  return std::exchange(request_, std::nullopt);
}

absl::StatusOr<bool> RequestParser::ReadOpcode() {
  if (consumed_ == input_.size()) return false;
  const auto opcode = static_cast<uint8_t>(input_[consumed_++]);
  if (opcode >= kLayouts.size()) return InvalidArgument("unknown opcode %d", opcode);
  const auto op = static_cast<Op>(opcode);
  if (!validated_ && op != Op::kValidate) return InvalidArgument("a request before validation");
  request_ = Request{.op = op};
  fields_ = LayoutOf(op);
  items_left_ = 1;
  request_bytes_ = 0;
  return true;
}

absl::StatusOr<bool> RequestParser::ReadField(Request& request) {
  const char field = fields_.front();
  ByteReader reader(std::string_view(input_).substr(consumed_));
  const uint64_t number = field == kUint32 ? reader.Fixed<uint32_t>() : reader.Fixed<uint64_t>();
  if (!reader.ok()) return false;
  if (field == kKey || field == kValue) {
    WEFT_RETURN_IF_ERROR(CheckBlob(field, number, request_bytes_));
    const std::string_view blob = reader.Raw(number);
    if (!reader.ok()) return false;
    request_bytes_ += number;
    (field == kKey ? request.keys : request.values).emplace_back(blob);
  } else if (field == kList) {
    WEFT_RETURN_IF_ERROR(CheckListLength(number));
    items_left_ = number;
  } else {
    request.number = static_cast<int64_t>(number);
  }
  consumed_ = input_.size() - reader.remaining();
  fields_.remove_prefix(items_left_ == 0 ? fields_.size() : 1);
  if (fields_.empty() && items_left_ > 1) {
    --items_left_;
    fields_ = LayoutOf(request.op).substr(1);
  }
  return true;
}

}  // namespace weft::store
