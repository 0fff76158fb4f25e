#include "examples/common/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace examples {
namespace {

using namespace std::string_view_literals;

constexpr size_t kMaxFileMiB = 1024;

std::string ReadBytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 65536> chunk;
  while (file.read(chunk.data(), chunk.size()).gcount() > 0) {
    bytes.append(chunk.data(), file.gcount());
    if (bytes.size() > (kMaxFileMiB << 20)) {
      throw std::runtime_error(absl::StrFormat("%s: larger than %d MiB", path, kMaxFileMiB));
    }
  }
  if (!file.eof()) throw std::system_error(errno, std::generic_category(), path);
  return bytes;
}

// The iconv name of an encoding with units wider than a byte, or null.
const char* WideEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  // Without a mark, ASCII in UTF-16 shows as a zero in every other byte.
  if (bytes.size() < 4) return nullptr;
  if (bytes[0] != 0 && bytes[1] == 0 && bytes[3] == 0) return "UTF-16LE";
  if (bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0) return "UTF-16BE";
  return nullptr;
}

std::string ToUtf8(std::string bytes, const char* encoding, const std::string& path) {
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw std::runtime_error(
        absl::StrFormat("%s: this system cannot read %s; save it as UTF-8", path, encoding));
  }
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  if (in_left > 0) {
    throw std::runtime_error(absl::StrFormat("%s:%d: the %s text is damaged or cut short", path,
                                             std::ranges::count(text, '\n') + 1, encoding));
  }
  return text;
}

}  // namespace

std::string ReadTextFile(const std::string& path) {
  std::string text = ReadBytes(path);
  if (text.starts_with("PK\3\4") || text.starts_with("\x1F\x8B")) {
    throw std::runtime_error(path + ": a workbook or a compressed file; save or unpack it as text");
  }
  if (const char* encoding = WideEncoding(text)) text = ToUtf8(std::move(text), encoding, path);
  // Files that were joined end to end have marks in the middle too.
  text = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}, {"\xEF\xBB\xBF", ""}});
  if (text.ends_with('\x1A')) text.pop_back();  // The end-of-file mark of DOS.
  if (const size_t zero = text.find('\0'); zero != std::string::npos) {
    const auto line = std::ranges::count(std::string_view(text).substr(0, zero), '\n') + 1;
    throw std::runtime_error(absl::StrFormat("%s:%d: a zero byte; this is not text", path, line));
  }
  return text;
}

}  // namespace examples
