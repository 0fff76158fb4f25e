#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "core/function/value.h"

// Values as the reference cases write them. docs/contributing.md has the format.
namespace weft::oracle {

using Json = nlohmann::json;

Value Decode(const Json& json);

// An element matches if |got - want| <= absolute + relative * |want|.
struct Tolerance {
  // That of the least precise floating dtype anywhere in `json`.
  static Tolerance For(const Json& json);

  double relative;
  double absolute;
};

// Throws std::runtime_error, starting with `where`, at the first difference. A null `want` and the
// elements of a tensor without data are not compared.
void ExpectMatch(const std::string& where, const Value& got, const Json& want, Tolerance tolerance);

}  // namespace weft::oracle
