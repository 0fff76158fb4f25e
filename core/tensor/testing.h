#pragma once

#include <gmock/gmock.h>

#include "core/base/error.h"

namespace weft {

// Matches an absl::Status of this code whose message contains each of `parts`.
template <class... Parts>
auto FailsWith(Code code, const Parts&... parts) {
  using ::testing::AllOf;
  return AllOf(::testing::Property(&absl::Status::code, code),
               ::testing::ResultOf([](const absl::Status& status) { return Describe(status); },
                                   AllOf(::testing::HasSubstr(std::string(parts))...)));
}

// The status of the Error that `action` throws, or OK.
template <class Action>
absl::Status StatusOf(Action&& action) {
  try {
    action();
    return absl::OkStatus();
  } catch (const Error& error) {
    return error.status();
  }
}

}  // namespace weft

// Expects `expression` to throw an Error of this code whose message contains each later argument.
#define WEFT_EXPECT_ERROR(expression, code, ...)                        \
  EXPECT_THAT(::weft::StatusOf([&] { static_cast<void>(expression); }), \
              ::weft::FailsWith(::weft::Code::code, __VA_ARGS__))
