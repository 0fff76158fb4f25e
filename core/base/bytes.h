#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>

namespace weft {

// Builds a message. Fixed-width values are in the host's byte order, which is little-endian on
// every supported machine. A short message needs no allocation.
class ByteWriter {
 public:
  ByteWriter() {}  // NOLINT(modernize-use-equals-default): must not zero the inline buffer.
  ByteWriter(const ByteWriter&) = delete;
  ByteWriter& operator=(const ByteWriter&) = delete;

  // Appends `count` bytes for the caller to fill before it next writes.
  char* Extend(size_t count) {
    if (count > capacity_ - size_) Grow(count);
    char* at = data_ + size_;
    size_ += count;
    return at;
  }
  void Raw(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(Extend(bytes.size()), bytes.data(), bytes.size());
  }
  template <class T>
  requires std::is_trivially_copyable_v<T>
  void Fixed(T value) { std::memcpy(Extend(sizeof value), &value, sizeof value); }
  // Seven bits a byte, lowest first.
  void Varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) Fixed(static_cast<uint8_t>(value | 0x80));
    Fixed(static_cast<uint8_t>(value));
  }
  void String(std::string_view bytes) {
    Varint(bytes.size());
    Raw(bytes);
  }

  void Clear() { size_ = 0; }
  size_t size() const { return size_; }
  std::string_view view() const { return {data_, size_}; }

 private:
  void Grow(size_t extra);

  char inline_[512];
  std::unique_ptr<char[]> heap_;
  char* data_ = inline_;
  size_t size_ = 0;
  size_t capacity_ = sizeof inline_;
};

// Reads what a ByteWriter wrote, from bytes that may be hostile. A read past the end yields zero
// or nothing and clears ok() for good, so a parser checks once, before it acts.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Raw(uint64_t count) {
    if (count > rest_.size()) {
      Invalidate();
      return {};
    }
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }
  template <class T>
  requires std::is_trivially_copyable_v<T> T Fixed() {
    T value{};
    const std::string_view bytes = Raw(sizeof value);
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a constant size is inlined.
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = Fixed<uint8_t>();
      value |= static_cast<uint64_t>(byte & 0x7F) << shift;
      if (byte < 0x80) return ok_ ? value : 0;
    }
    Invalidate();
    return 0;
  }
  std::string_view String() { return Raw(Varint()); }
  // The length of a sequence whose items take a byte or more each, so it cannot exceed the input.
  size_t Count() {
    const uint64_t count = Varint();
    if (count <= rest_.size()) return count;
    Invalidate();
    return 0;
  }

  void Invalidate() {
    ok_ = false;
    rest_ = {};
  }
  bool ok() const { return ok_; }
  size_t remaining() const { return rest_.size(); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace weft
