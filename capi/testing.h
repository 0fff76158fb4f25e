#pragma once

#include <gtest/gtest.h>

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "weft.h"

// For tests that see the library as a C program does.
namespace weft::capi {

using Handles = std::vector<weft_handle>;
using Floats = std::vector<float>;

// These take the error over.
weft_code CodeOf(weft_error error);
std::string MessageOf(weft_error error);
// Throws, which fails the test.
void Check(weft_error error);

// Calls a function whose last parameter is its output, and gives that.
template <class Out = weft_handle, class Function, class... Arguments>
Out Get(Function function, Arguments... arguments) {
  Out out{};
  Check(function(arguments..., &out));
  return out;
}

std::string TextOf(weft_value value);
std::string PartOf(weft_error error, weft_error_part part);
Floats FloatsOf(weft_value tensor);

struct Event {
  int32_t kind = -1;
  uint64_t tag = 0;
  weft_request request = 0;
  weft_handle payload = 0;
};

// Owns handles, so that a test frees only those whose freeing it is about. Thread-safe.
class Arena {
 public:
  ~Arena() { FreeAll(); }
  void FreeAll();

  weft_handle Own(weft_handle handle);
  // Frees an owned handle early.
  void Free(weft_handle handle);

  template <class Function, class... Arguments>
  weft_handle Make(Function function, Arguments... arguments) {
    return Own(Get(function, arguments...));
  }
  weft_value Int(int64_t number) { return Make(weft_int_new, number); }
  weft_value String(std::string_view text);
  weft_value Container(weft_kind kind, const Handles& items);
  weft_value List(const Handles& items) { return Container(WEFT_KIND_LIST, items); }
  weft_value Dict(const Handles& items) { return Container(WEFT_KIND_DICT, items); }
  weft_value Vector(const Floats& elements);
  weft_value Ones(const std::vector<int64_t>& shape);
  Handles Items(weft_value container);
  weft_value At(weft_value dict, std::string_view key);

  weft_error TryInvoke(weft_context context, std::string_view function, const Handles& arguments);
  weft_value Invoke(weft_context context, std::string_view function, const Handles& arguments = {},
                    int64_t patience = WEFT_FOREVER);
  // These call rank 0.
  weft_error TryCall(weft_context context, std::string_view function,
                     const Handles& arguments = {});
  weft_value Call(weft_context context, std::string_view function, const Handles& arguments = {},
                  int64_t patience = WEFT_FOREVER);
  weft_value Remote(weft_context context, std::string_view function, const Handles& arguments = {});
  weft_error TryWait(weft_value future);
  Event Next(weft_queue queue);

  // A started group of one, and its queue, in which it serves "f" with the tag 7.
  std::pair<weft_worker, weft_queue> Server();
  // A group of two that has not started.
  std::pair<weft_worker, weft_worker> Pair();
  void StartBoth(weft_worker first, weft_worker second);

 private:
  std::mutex mutex_;
  Handles handles_;
};

// Ends by checking that no handle and no tensor is left.
class CTest : public ::testing::Test, public Arena {
 protected:
  void TearDown() override;
};

}  // namespace weft::capi
