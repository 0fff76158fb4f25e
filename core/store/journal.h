#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/store/local_store.h"

// The format of a file store: a preamble, then one record for each write. Integers are
// little-endian.
//
//   preamble  "WEFTSTOR", u32 version
//   record    u32 size of the body, u32 checksum of that size, u32 checksum of the body, the body
//   body      changes, each a u8 Change::Kind, a key and a value, both with a varint length
//
// A writer that is killed can only leave a last record that is cut short. The size has its own
// checksum so that damage to it is not mistaken for that.
namespace weft::store::journal {

inline constexpr size_t kPreambleBytes = 12;
inline constexpr size_t kRecordHeaderBytes = 12;

std::string Preamble();
// Takes the first kPreambleBytes of a file, or all of a shorter one.
absl::Status CheckPreamble(std::string_view bytes);

std::string EncodeRecord(absl::Span<const Change> changes);
// The size of the whole record that begins with `header`. DATA_LOSS if that is damaged.
absl::StatusOr<size_t> RecordSize(std::string_view header);
// Makes the changes of a whole record. DATA_LOSS if it is damaged.
absl::Status Replay(std::string_view record, KeyValueTable& table);

}  // namespace weft::store::journal
