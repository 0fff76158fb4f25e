#pragma once

#include <string>
#include <string_view>
#include <vector>

// Names and messages may come from a peer, and be any bytes. These make them safe to write.
namespace weft {

// For a terminal or a log. A control character, a mark that reorders text or a byte that is not
// UTF-8 becomes an escape such as \x1b. So do newlines and tabs, unless the layout is kept.
enum class Layout : bool { kEscape, kKeep };
std::string Printable(std::string_view text, Layout layout = Layout::kEscape);

// Printable, and in double quotes, as both JSON and Prometheus read a string.
std::string Quoted(std::string_view text);

// "a, b and 3 more", with no more than `most` of them spelt out.
std::string ListSome(const std::vector<std::string>& items, size_t most);

}  // namespace weft
