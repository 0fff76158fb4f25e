#include "core/store/journal.h"

#include "core/base/bytes.h"
#include "core/base/status_macros.h"
#include "core/store/protocol.h"

namespace weft::store::journal {
namespace {

constexpr std::string_view kSignature = "WEFTSTOR";
constexpr uint32_t kVersion = 1;
// The largest request, with room for each change's kind and lengths.
constexpr uint64_t kMaxBodyBytes = kMaxRequestBytes + 16 * kMaxListLength;

// FNV-1a.
uint32_t Checksum(std::string_view bytes) {
  uint32_t hash = 0x811C9DC5;
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x01000193;
  return hash;
}

absl::Status Damaged() { return absl::DataLossError("a record is damaged"); }

}  // namespace

std::string Preamble() {
  ByteWriter bytes;
  bytes.Raw(kSignature);
  bytes.Fixed(kVersion);
  return std::string(bytes.view());
}

absl::Status CheckPreamble(std::string_view bytes) {
  ByteReader reader(bytes);
  const std::string_view signature = reader.Raw(kSignature.size());
  const auto version = reader.Fixed<uint32_t>();
  if (!reader.ok() || signature != kSignature) {
    return absl::FailedPreconditionError(
        "it holds something else; name a file that is empty or does not exist");
  }
  if (version == kVersion) return absl::OkStatus();
  return Failure(Code::kFailedPrecondition,
                 "it has format version %d, but this library reads only version %d", version,
                 kVersion);
}

std::string EncodeRecord(absl::Span<const Change> changes) {
  ByteWriter body;
  for (const Change& change : changes) {
    body.Fixed(change.kind);
    body.String(change.key);
    body.String(change.value);
  }
  ByteWriter header;
  header.Fixed(static_cast<uint32_t>(body.size()));
  header.Fixed(Checksum(header.view()));
  header.Fixed(Checksum(body.view()));
  return std::string(header.view()).append(body.view());
}

absl::StatusOr<size_t> RecordSize(std::string_view header) {
  ByteReader reader(header);
  const auto size = reader.Fixed<uint32_t>();
  if (reader.Fixed<uint32_t>() != Checksum(header.substr(0, sizeof size)) || size > kMaxBodyBytes) {
    return Damaged();
  }
  return kRecordHeaderBytes + size;
}

absl::Status Replay(std::string_view record, KeyValueTable& table) {
  ByteReader reader(record);
  reader.Raw(kRecordHeaderBytes - sizeof(uint32_t));
  if (reader.Fixed<uint32_t>() != Checksum(record.substr(kRecordHeaderBytes))) return Damaged();
  while (reader.remaining() > 0) {
    const auto kind = reader.Fixed<Change::Kind>();
    const std::string key(reader.String());
    const std::string_view bytes = reader.String();
    if (!reader.ok() || kind > Change::Kind::kDelete) return Damaged();
    absl::Cord value(absl::string_view(bytes.data(), bytes.size()));
    if (kind == Change::Kind::kSet) {
      table.Set(key, std::move(value));
    } else if (kind == Change::Kind::kDelete) {
      table.Delete(key);
    } else if (!table.Append(key, std::move(value)).ok()) {
      return Damaged();
    }
  }
  return absl::OkStatus();
}

}  // namespace weft::store::journal
