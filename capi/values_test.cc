#include <dlpack/dlpack.h>
#include <gmock/gmock.h>

#include <array>
#include <fstream>

#include "capi/testing.h"

namespace weft::capi {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Values = CTest;
using Tensors = CTest;

TEST_F(Values, TheVersionsAreThoseOfTheHeader) {
  int32_t abi = 0;
  EXPECT_THAT(weft_version(&abi), ::testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
  EXPECT_EQ(abi, WEFT_ABI_VERSION);
  EXPECT_EQ(weft_version(nullptr), weft_version(&abi));
}

TEST_F(Values, ScalarsKeepTheirKindAndValue) {
  const weft_value flag = Make(weft_bool_new, -5);
  EXPECT_EQ(WEFT_KIND_OF(flag), WEFT_KIND_BOOL);
  EXPECT_EQ(Get<int32_t>(weft_bool_get, flag), 1);
  EXPECT_EQ(Get<int64_t>(weft_int_get, Int(INT64_MIN)), INT64_MIN);
  EXPECT_EQ(Get<double>(weft_float_get, Make(weft_float_new, 0.1)), 0.1);
  EXPECT_EQ(Get<double>(weft_float_get, Int(3)), 3);
  EXPECT_EQ(weft_live_handles(), 4);
}

TEST_F(Values, TextIsCutToFitAndEndedIfThereIsRoom) {
  const weft_value text = Make(weft_bytes_new, "a\0c", 3);
  EXPECT_EQ(WEFT_KIND_OF(text), WEFT_KIND_BYTES);
  std::array buffer{'x', 'x', 'x', 'x', 'x'};
  EXPECT_EQ(Get<size_t>(weft_string_get, text, buffer.data(), 1), 3);
  EXPECT_THAT(buffer, ElementsAre('a', 'x', 'x', 'x', 'x'));
  Get<size_t>(weft_string_get, text, buffer.data(), 3);
  EXPECT_THAT(buffer, ElementsAre('a', 0, 'c', 'x', 'x'));
  Get<size_t>(weft_string_get, text, buffer.data(), 5);
  EXPECT_THAT(buffer, ElementsAre('a', 0, 'c', 0, 'x'));
  EXPECT_EQ(TextOf(Make(weft_string_new, nullptr, 0)), "");
}

TEST_F(Values, AContainerGivesAllItsItemsOrNone) {
  const weft_value dict = Dict({String("z"), 0, String("a"), Int(1)});
  std::array<weft_value, 3> few{9, 9, 9};
  EXPECT_EQ(Get<size_t>(weft_container_get, dict, few.data(), few.size()), 4);
  EXPECT_THAT(few, ElementsAre(9, 9, 9));
  const Handles items = Items(dict);
  EXPECT_EQ(TextOf(items[0]) + TextOf(items[2]), "za");
  EXPECT_EQ(items[1], 0);
  const int64_t numbers[] = {4, 5};
  EXPECT_EQ(Get<int64_t>(weft_int_get, Items(Make(weft_int_list_new, numbers, 2)).at(1)), 5);
}

TEST_F(Values, BadContainersAreRefused) {
  weft_value out = 0;
  weft_value nested = Int(1);
  EXPECT_THAT(MessageOf(weft_container_new(WEFT_KIND_DICT, &nested, 1, &out)),
              HasSubstr("1 items"));
  EXPECT_THAT(MessageOf(weft_container_new(WEFT_KIND_INT, &nested, 1, &out)),
              HasSubstr("2 is not"));
  for (int depth = 0; depth < 64; ++depth) nested = List({nested});
  EXPECT_THAT(MessageOf(weft_container_new(WEFT_KIND_LIST, &nested, 1, &out)),
              HasSubstr("64 deep"));
}

TEST_F(Values, AValueOutlivesTheHandleItCameFrom) {
  const weft_value text = String("kept");
  const weft_value copy = Make(weft_value_duplicate, text);
  const weft_value list = List({text});
  Free(text);
  EXPECT_EQ(TextOf(copy), "kept");
  EXPECT_EQ(TextOf(Items(list)[0]), "kept");
}

TEST_F(Values, FreeingManyGoesOnPastBadHandles) {
  const Handles handles = {Get(weft_int_new, 1), 0x11, 0, 0x22, Get(weft_int_new, 2)};
  EXPECT_THAT(MessageOf(weft_free_all(handles.data(), handles.size())), HasSubstr("0x11"));
  EXPECT_EQ(weft_live_handles(), 0);
}

TEST_F(Values, AnErrorHasACodeAndParts) {
  const weft_error error =
      Own(weft_error_new(WEFT_ABORTED, WEFT_TEXT("why"), WEFT_TEXT("w"), WEFT_TEXT("f")));
  EXPECT_EQ(weft_error_code(error), WEFT_ABORTED);
  EXPECT_EQ(PartOf(error, WEFT_ERROR_DESCRIPTION), "why (in f on worker \"w\")");
  EXPECT_EQ(PartOf(error, WEFT_ERROR_MESSAGE), "why");
  EXPECT_EQ(PartOf(error, WEFT_ERROR_WORKER), "w");
  EXPECT_EQ(PartOf(error, WEFT_ERROR_FUNCTION), "f");
  EXPECT_EQ(weft_error_code(0), WEFT_OK);
  for (const int code : {-1, 0, 17}) {
    EXPECT_EQ(CodeOf(weft_error_new(code, "", 0, "", 0, "", 0)), WEFT_INVALID_ARGUMENT);
  }
  EXPECT_THAT(MessageOf(weft_error_new(WEFT_ABORTED, nullptr, 1, "", 0, "", 0)), HasSubstr("null"));
}

TEST_F(Tensors, DescribingCopiesTheSizesThatFit) {
  int64_t sizes[] = {0, 0, -1};
  int32_t dtype = -1;
  EXPECT_EQ(Get<size_t>(weft_tensor_describe, Ones({2, 3, 4}), sizes, 2, &dtype), 3);
  EXPECT_THAT(sizes, ElementsAre(2, 3, -1));
  EXPECT_EQ(dtype, WEFT_FLOAT32);
}

TEST_F(Tensors, BadShapesSizesAndDTypesAreRefused) {
  const weft_queue queue = Make(weft_queue_new, 0);
  alignas(8) char data[16] = {};
  weft_value out = 0;
  const auto refused = [&](int32_t dtype, const std::vector<int64_t>& shape, size_t size) {
    EXPECT_NE(CodeOf(weft_tensor_new(dtype, shape.data(), shape.size(), data, size, &out)),
              WEFT_OK);
    return CodeOf(weft_tensor_adopt(dtype, shape.data(), shape.size(), data, size, queue, 1, &out));
  };
  EXPECT_EQ(refused(WEFT_FLOAT32, {3}, 8), WEFT_INVALID_ARGUMENT);
  EXPECT_EQ(refused(WEFT_FLOAT32, {-1, -2}, 8), WEFT_INVALID_ARGUMENT);
  EXPECT_EQ(refused(WEFT_FLOAT32, {1LL << 32, 1LL << 32}, 0), WEFT_INVALID_ARGUMENT);
  EXPECT_EQ(refused(WEFT_FLOAT32, std::vector<int64_t>(WEFT_MAX_RANK + 1, 1), 4),
            WEFT_INVALID_ARGUMENT);
  for (const int32_t dtype : {-1, 8, 256 + WEFT_FLOAT64}) {
    EXPECT_EQ(refused(dtype, {}, 8), WEFT_INVALID_ARGUMENT);
  }
  EXPECT_THAT(MessageOf(weft_tensor_adopt(WEFT_FLOAT32, nullptr, 0, data + 1, 4, queue, 1, &out)),
              HasSubstr("aligned"));
  EXPECT_THAT(MessageOf(weft_tensor_read(Vector({1, 2}), data, 4)), HasSubstr("8 bytes, not 4"));
  EXPECT_EQ(out, 0);
  Check(weft_queue_close(queue));
  EXPECT_EQ(Next(queue).kind, WEFT_EVENT_CLOSED);
}

TEST_F(Tensors, AnEmptyOneNeedsNoMemory) {
  const int64_t shape[] = {0, 3};
  const weft_queue queue = Make(weft_queue_new, 0);
  EXPECT_EQ(FloatsOf(Make(weft_tensor_new, WEFT_FLOAT32, shape, 2, nullptr, 0)), Floats());
  Free(Make(weft_tensor_adopt, WEFT_FLOAT32, shape, 2, nullptr, 0, queue, 5));
  EXPECT_EQ(Next(queue).tag, 5);
}

// X34
TEST_F(Tensors, AdoptedMemoryIsSharedAndReleasedAfterItsLastView) {
  const weft_queue queue = Make(weft_queue_new, 0);
  float memory[] = {1, 2};
  const int64_t size = 2;
  const weft_value tensor = Make(weft_tensor_adopt, WEFT_FLOAT32, &size, 1, memory, 8, queue, 2);
  const weft_value view = Invoke(0, "aten::detach", {tensor});
  EXPECT_EQ(weft_memory_used(), 0);
  Free(tensor);
  Free(Make(weft_host_object_new, "Marker", 6, queue, 1));
  memory[1] = 5;
  EXPECT_THAT(FloatsOf(view), ElementsAre(1, 5));
  Free(view);
  Check(weft_queue_close(queue));
  EXPECT_EQ(Next(queue).tag, 1);
  const Event released = Next(queue);
  EXPECT_EQ(released.kind, WEFT_EVENT_RELEASED);
  EXPECT_EQ(released.tag, 2);
  EXPECT_EQ(Next(queue).kind, WEFT_EVENT_CLOSED);
}

TEST_F(Tensors, AMappingSharesTheElementsAndKeepsThemAlive) {
  const weft_value tensor = Vector({1, 2, 3});
  const weft_value tail = Invoke(0, "aten::slice", {tensor, Int(0), Int(1)});
  void* address = nullptr;
  size_t size = 0;
  const weft_handle mapping = Make(weft_tensor_map, tail, 1, &address, &size);
  ASSERT_EQ(size, 8);
  static_cast<float*>(address)[0] = 9;
  EXPECT_THAT(FloatsOf(tensor), ElementsAre(1, 9, 3));
  Free(tensor);
  Free(tail);
  EXPECT_EQ(weft_memory_used(), 12);
  Free(mapping);
  EXPECT_EQ(weft_memory_used(), 0);

  weft_handle out = 0;
  const weft_value transposed = Invoke(0, "aten::t", {Ones({2, 3})});
  EXPECT_EQ(CodeOf(weft_tensor_map(transposed, 0, &address, &size, &out)),
            WEFT_FAILED_PRECONDITION);
}

TEST_F(Tensors, MappingForWritingFailsABackwardThatNeedsTheOldElements) {
  const weft_value w = Invoke(0, "weft::require_grad", {Vector({3})});
  for (const int for_writing : {0, 1}) {
    const weft_value square = Invoke(0, "aten::mul", {w, w});
    void* address = nullptr;
    size_t size = 0;
    Make(weft_tensor_map, w, for_writing, &address, &size);
    EXPECT_EQ(CodeOf(TryInvoke(0, "weft::backward", {List({square})})),
              for_writing ? WEFT_FAILED_PRECONDITION : WEFT_OK);
  }
  EXPECT_THAT(FloatsOf(Invoke(0, "weft::gradient", {w})), ElementsAre(6));
  Invoke(0, "weft::clear_gradient", {w});
  EXPECT_EQ(Invoke(0, "weft::gradient", {w}), 0);
}

TEST_F(Tensors, AContextDrawsFromItsGenerator) {
  const auto draw = [&](weft_context context) {
    return FloatsOf(Invoke(context, "aten::rand", {List({Int(4)})}));
  };
  const weft_value generator = Invoke(0, "weft::generator", {Int(7)});
  const weft_context own = Make(weft_context_with_generator, 0, generator);
  Invoke(0, "aten::manual_seed", {Int(7)});
  const Floats first = draw(own), second = draw(own);
  EXPECT_NE(first, second);
  EXPECT_EQ(draw(0), first);
  Invoke(0, "weft::generator_copy_state_from", {generator, Invoke(0, "weft::generator", {Int(7)})});
  EXPECT_EQ(draw(Make(weft_context_without_grad, own)), first);
  weft_context out = 0;
  EXPECT_THAT(MessageOf(weft_context_with_generator(0, Int(7), &out)), HasSubstr("Generator"));
}

TEST_F(Tensors, DlpackKeepsTheElementsUntilTheDeleterIsCalled) {
  const weft_value tensor = Vector({1, 2});
  auto* managed = Get<DLManagedTensor*>(weft_tensor_to_dlpack, tensor);
  Free(tensor);
  EXPECT_EQ(managed->dl_tensor.shape[0], 2);
  static_cast<float*>(managed->dl_tensor.data)[0] = 4;
  const weft_value back = Make(weft_tensor_from_dlpack, managed);
  EXPECT_THAT(FloatsOf(back), ElementsAre(4, 2));
  Free(back);
  EXPECT_EQ(weft_memory_used(), 0);
}

TEST_F(Tensors, DlpackIsTakenOverOnlyOnSuccess) {
  float data[] = {1, 2, 3};
  int64_t size = 2;
  int64_t stride = -1;
  int deletions = 0;
  DLManagedTensor managed{{data, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &size, &stride, 0},
                          &deletions,
                          [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  weft_value out = 0;
  EXPECT_EQ(CodeOf(weft_tensor_from_dlpack(&managed, &out)), WEFT_INVALID_ARGUMENT);
  stride = 2;
  EXPECT_EQ(CodeOf(weft_tensor_from_dlpack(&managed, nullptr)), WEFT_INVALID_ARGUMENT);
  const weft_value tensor = Make(weft_tensor_from_dlpack, &managed);
  EXPECT_THAT(FloatsOf(tensor), ElementsAre(1, 3));
  EXPECT_EQ(deletions, 0);
  Free(tensor);
  EXPECT_EQ(deletions, 1);
}

// X33
TEST_F(Tensors, TheMemoryLimitGivesAnErrorUntilSomethingIsFreed) {
  EXPECT_EQ(weft_memory_set_limit(1000), 0);
  const weft_value first = Ones({200});
  EXPECT_EQ(weft_memory_used(), 800);
  EXPECT_EQ(CodeOf(TryInvoke(0, "aten::clone", {first})), WEFT_RESOURCE_EXHAUSTED);
  Free(first);
  EXPECT_EQ(FloatsOf(Ones({250})).size(), 250);
  EXPECT_EQ(weft_memory_set_limit(0), 1000);
}

TEST_F(Tensors, SafetensorsComeFromBytesOrAFile) {
  const std::string header = R"({"w":{"dtype":"F32","shape":[],"data_offsets":[0,4]}})";
  std::string contents(8, '\0');
  contents[0] = static_cast<char>(header.size());
  contents += header + std::string("\0\0\xc0\x3f", 4);
  const std::string path = ::testing::TempDir() + "w.safetensors";
  std::ofstream(path) << contents;
  const weft_value bytes = Make(weft_bytes_new, contents.data(), contents.size());
  for (const weft_value weights : {Invoke(0, "weft::parse_safetensors", {bytes}),
                                   Invoke(0, "weft::load_safetensors", {String(path)})}) {
    EXPECT_EQ(Get<double>(weft_float_get, Invoke(0, "weft::item", {At(weights, "w")})), 1.5);
  }
}

// R17
TEST_F(Tensors, AReferenceIsSavedNeitherToBytesNorToAFile) {
  const weft_value weights =
      Dict({String("w"), Invoke(Server().first, "weft::share", {Vector({1})})});
  const std::string path = ::testing::TempDir() + "reference.safetensors";
  EXPECT_THAT(MessageOf(TryInvoke(0, "weft::serialize_safetensors", {weights, Dict({})})),
              HasSubstr("must be Dict(str, Tensor)"));
  EXPECT_THAT(MessageOf(TryInvoke(0, "weft::save_safetensors", {String(path), weights, Dict({})})),
              HasSubstr("must be Dict(str, Tensor)"));
  EXPECT_FALSE(std::ifstream(path).is_open());
}

TEST_F(Tensors, TheKernelEngineIsChosenByName) {
  const auto engine = [&] { return TextOf(Invoke(0, "weft::kernel_engine")); };
  EXPECT_EQ(engine(), "onednn");
  EXPECT_THAT(MessageOf(TryInvoke(0, "weft::set_kernel_engine", {String("fast")})),
              HasSubstr("onednn or compact, not \"fast\""));
  for (const char* name : {"compact", "onednn"}) {
    Invoke(0, "weft::set_kernel_engine", {String(name)});
    EXPECT_EQ(engine(), name);
  }
}

// B3, B5
TEST_F(Tensors, TheTracerFollowsThisProgramOrRunsFiles) {
  const auto has = [](weft_value trace, const char* text) {
    return TextOf(trace).find(text) != std::string::npos;
  };
  const weft_value tracer = Invoke(0, "weft::tracer");
  Invoke(0, "aten::sin", {Ones({2})});
  const weft_value trace = Invoke(0, "weft::trace_so_far", {tracer});
  EXPECT_TRUE(has(trace, "  - aten::sin\n") && has(trace, "  Sin: [float32]\n")) << TextOf(trace);
  EXPECT_FALSE(has(trace, "Tracer")) << TextOf(trace);

  const std::string path = ::testing::TempDir() + "traced.py";
  std::ofstream(path) << "def main(): return torch.cos(torch.ones(1))";
  EXPECT_TRUE(has(Invoke(0, "weft::trace_files", {List({String(path)})}), "  - aten::cos\n"));
  EXPECT_EQ(CodeOf(TryInvoke(0, "weft::trace_files", {List({})})), WEFT_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace weft::capi
