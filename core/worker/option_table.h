#pragma once

#include "core/base/clock.h"
#include "core/function/value.h"
#include "core/worker/options.h"

// WorkerOptions as a dict whose keys are the fields' names, with timeouts in seconds.
namespace weft {

// Also takes none. Throws INVALID_ARGUMENT for an unknown key or a value of the wrong type.
WorkerOptions OptionsFromTable(const Value& table);
// Leaves out the token.
Value TableOfOptions(const WorkerOptions& options);

// A store, as the value of the option "store".
struct StoreObject final : Object {
  static constexpr std::string_view kClassName = "Store";
  std::string_view class_name() const override { return kClassName; }

  explicit StoreObject(std::shared_ptr<Store> store) : store(std::move(store)) {}

  const std::shared_ptr<Store> store;
};

// As values, times are in seconds. Throws for a negative number.
Duration DurationOfSeconds(double seconds);

}  // namespace weft
