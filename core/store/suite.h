#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <ostream>
#include <string>

#include "core/base/error.h"
#include "core/store/store.h"

// What every store must do, alone and under the store collectives. A test program instantiates
// StoreSuite with its kinds of store.
namespace weft::store {

// Only turns a hang into a failure.
inline constexpr Duration kPatience = std::chrono::seconds(120);

struct StoreKind {
  // Gives another client of one store, such as another process would have.
  using Open = std::function<std::shared_ptr<Store>()>;

  friend void PrintTo(const StoreKind& kind, std::ostream* out) { *out << kind.name; }

  std::string name;
  // Makes an empty store, which lasts as long as the result.
  std::function<Open()> make;
};

struct StoreSuite : testing::TestWithParam<StoreKind> {
  const StoreKind::Open open = GetParam().make();
  const std::shared_ptr<Store> store = open();
};

// Of a file that does not exist, in a new folder.
inline std::string NewPath() {
  std::string folder = testing::TempDir() + "/storeXXXXXX";
  EXPECT_NE(mkdtemp(folder.data()), nullptr);
  return folder + "/store";
}

}  // namespace weft::store
