#include "capi/testing.h"

#include <future>
#include <stdexcept>
#include <utility>

namespace weft::capi {

std::string PartOf(weft_error error, weft_error_part part) {
  std::string text(weft_error_text(error, part, nullptr, 0), '?');
  weft_error_text(error, part, text.data(), text.size());
  return text;
}

weft_code CodeOf(weft_error error) {
  const auto code = static_cast<weft_code>(weft_error_code(error));
  EXPECT_EQ(weft_free(error), 0);
  return code;
}

std::string MessageOf(weft_error error) {
  std::string text = PartOf(error, WEFT_ERROR_DESCRIPTION);
  EXPECT_EQ(weft_free(error), 0);
  return text;
}

void Check(weft_error error) {
  if (error != 0) throw std::runtime_error(MessageOf(error));
}

std::string TextOf(weft_value value) {
  std::string text(Get<size_t>(weft_string_get, value, nullptr, 0), '?');
  Get<size_t>(weft_string_get, value, text.data(), text.size());
  return text;
}

Floats FloatsOf(weft_value tensor) {
  int64_t sizes[WEFT_MAX_RANK];
  int32_t dtype = 0;
  const auto rank = Get<size_t>(weft_tensor_describe, tensor, sizes, WEFT_MAX_RANK, &dtype);
  size_t count = 1;
  for (size_t i = 0; i < rank; ++i) count *= sizes[i];
  Floats elements(count);
  Check(weft_tensor_read(tensor, elements.data(), count * sizeof(float)));
  return elements;
}

void Arena::FreeAll() {
  for (; !handles_.empty(); handles_.pop_back())
    EXPECT_EQ(MessageOf(weft_free(handles_.back())), "");
}

weft_handle Arena::Own(weft_handle handle) {
  const std::lock_guard lock(mutex_);
  return handles_.emplace_back(handle);
}

void Arena::Free(weft_handle handle) {
  Check(weft_free(handle));
  const std::lock_guard lock(mutex_);
  std::erase(handles_, handle);
}

weft_value Arena::String(std::string_view text) {
  return Make(weft_string_new, text.data(), text.size());
}

weft_value Arena::Container(weft_kind kind, const Handles& items) {
  return Make(weft_container_new, kind, items.data(), items.size());
}

weft_value Arena::Vector(const Floats& elements) {
  const int64_t size = std::ssize(elements);
  return Make(weft_tensor_new, WEFT_FLOAT32, &size, 1, elements.data(), size * sizeof(float));
}

weft_value Arena::Ones(const std::vector<int64_t>& shape) {
  return Invoke(0, "aten::ones", {Make(weft_int_list_new, shape.data(), shape.size())});
}

Handles Arena::Items(weft_value container) {
  Handles items(Get<size_t>(weft_container_get, container, nullptr, 0));
  Get<size_t>(weft_container_get, container, items.data(), items.size());
  for (const weft_value item : items) Own(item);
  return items;
}

weft_value Arena::At(weft_value dict, std::string_view key) {
  const Handles items = Items(dict);
  size_t i = 0;
  while (TextOf(items.at(i)) != key) i += 2;
  return items[i + 1];
}

weft_error Arena::TryInvoke(weft_context context, std::string_view function,
                            const Handles& arguments) {
  weft_value out = 0;
  const weft_error error = weft_invoke(context, function.data(), function.size(), arguments.data(),
                                       arguments.size(), 0, WEFT_FOREVER, &out);
  Own(out);
  return error;
}

weft_value Arena::Invoke(weft_context context, std::string_view function, const Handles& arguments,
                         int64_t patience) {
  return Make(weft_invoke, context, function.data(), function.size(), arguments.data(),
              arguments.size(), 0, patience);
}

weft_error Arena::TryCall(weft_context context, std::string_view function,
                          const Handles& arguments) {
  weft_value out = 0;
  const weft_error error = weft_call(context, Int(0), function.data(), function.size(),
                                     arguments.data(), arguments.size(), 0, WEFT_FOREVER, &out);
  Own(out);
  return error;
}

weft_value Arena::Call(weft_context context, std::string_view function, const Handles& arguments,
                       int64_t patience) {
  return Make(weft_call, context, Int(0), function.data(), function.size(), arguments.data(),
              arguments.size(), 0, patience);
}

weft_value Arena::Remote(weft_context context, std::string_view function,
                         const Handles& arguments) {
  return Make(weft_remote, context, Int(0), function.data(), function.size(), arguments.data(),
              arguments.size(), 0);
}

weft_error Arena::TryWait(weft_value future) {
  weft_value out = 0;
  const weft_error error = weft_future_wait(future, WEFT_FOREVER, &out);
  Own(out);
  return error;
}

Event Arena::Next(weft_queue queue) {
  Event event;
  event.payload = Make(weft_queue_next, queue, &event.kind, &event.tag, &event.request);
  Own(event.request);
  return event;
}

std::pair<weft_worker, weft_queue> Arena::Server() {
  const weft_worker worker = Make(weft_worker_new, 0);
  const weft_queue queue = Make(weft_queue_new, worker);
  Check(weft_worker_register(worker, WEFT_TEXT("f"), queue, 7));
  Check(weft_worker_start(worker));
  return {worker, queue};
}

std::pair<weft_worker, weft_worker> Arena::Pair() {
  const weft_value port = Items(Invoke(0, "weft::start_store", {String("127.0.0.1"), Int(0)}))[1];
  const auto member = [&](int rank) {
    return Make(weft_worker_new,
                Dict({String("rank"), Int(rank), String("world_size"), Int(2), String("store_host"),
                      String("127.0.0.1"), String("store_port"), port, String("hosts_store"),
                      Make(weft_bool_new, 0)}));
  };
  return {member(0), member(1)};
}

void Arena::StartBoth(weft_worker first, weft_worker second) {
  auto started = std::async(std::launch::async, weft_worker_start, first);
  Check(weft_worker_start(second));
  Check(started.get());
}

void CTest::TearDown() {
  FreeAll();
  EXPECT_EQ(weft_live_handles(), 0);
  EXPECT_EQ(weft_memory_used(), 0);
}

}  // namespace weft::capi
