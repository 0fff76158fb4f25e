#include "core/tensor/tensor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <thread>

#include "core/tensor/block_cache.h"
#include "core/tensor/half.h"
#include "core/tensor/testing.h"

namespace weft {
namespace {

using ::testing::ElementsAre;

constexpr size_t kMiB = size_t{1} << 20;
constexpr int64_t kHuge = int64_t{1} << 62;

TEST(DTypeTest, OnlyKnownNumbersAreDTypes) {
  for (const DType dtype : kAllDTypes) EXPECT_EQ(DTypeFromNumber(static_cast<int>(dtype)), dtype);
  for (const int number : {-1, 8, 16, 256 + 6}) EXPECT_EQ(DTypeFromNumber(number), std::nullopt);
}

// Every finite value survives a round trip, and what lies between two goes to the nearer.
template <class Half>
void ExpectRoundsToNearestEven(uint16_t infinity) {
  const auto value_of = [](int bits) -> float {
    return std::bit_cast<Half>(static_cast<uint16_t>(bits));
  };
  for (int bits = 0; bits + 1 < infinity; ++bits) {
    const float low = value_of(bits);
    const float high = value_of(bits + 1);
    const float middle = low + (high - low) / 2;
    ASSERT_EQ(Half(low).bits, bits);
    ASSERT_EQ(Half(-low).bits, bits | 0x8000);
    ASSERT_EQ(value_of(bits | 0x8000), -low);
    ASSERT_EQ(Half(std::nextafter(middle, low)).bits, bits);
    ASSERT_EQ(Half(middle).bits, bits + bits % 2);
    ASSERT_EQ(Half(std::nextafter(middle, high)).bits, bits + 1);
  }
  EXPECT_EQ(Half(std::numeric_limits<float>::max()).bits, infinity);
  EXPECT_EQ(value_of(infinity), std::numeric_limits<float>::infinity());
  EXPECT_TRUE(std::isnan(static_cast<float>(Half(std::bit_cast<float>(0x7F800001)))));
}

TEST(HalfTest, Float16RoundsToNearestEven) {
  ExpectRoundsToNearestEven<Float16>(0x7C00);
  EXPECT_EQ(Float16(1.0F).bits, 0x3C00);
  EXPECT_EQ(Float16(0x1p-24F).bits, 1);
  EXPECT_EQ(Float16(65519.0F).bits, 0x7BFF);
  EXPECT_EQ(Float16(65520.0F).bits, 0x7C00);
}

TEST(HalfTest, BFloat16RoundsToNearestEven) {
  ExpectRoundsToNearestEven<BFloat16>(0x7F80);
  EXPECT_EQ(BFloat16(1.0F).bits, 0x3F80);
}

TEST(BlockCacheTest, BlocksAreLargeEnoughAndWasteLittle) {
  BlockCache cache(64 * kMiB);
  for (size_t power = BlockCache::kSmallestBlock; power <= 4 * kMiB; power *= 2) {
    for (const size_t bytes : {power, power + 1, power / 4 * 5 + 1, power * 2 - 1}) {
      char* block = cache.Allocate(bytes);
      block[0] = block[bytes - 1] = 1;
      cache.Free(block, bytes);
      EXPECT_GE(cache.cached_bytes(), bytes);
      EXPECT_LE(cache.cached_bytes(), bytes + bytes / 4);
      cache.Trim();
    }
  }
}

TEST(BlockCacheTest, EvictsTheOldestBlockOfAnySize) {
  BlockCache cache(6 * kMiB);
  const size_t sizes[] = {2 * kMiB, kMiB, 4 * kMiB, 8 * kMiB};
  std::vector<char*> blocks;
  for (const size_t bytes : sizes) blocks.push_back(cache.Allocate(bytes));
  for (size_t i = 0; i < blocks.size(); ++i) cache.Free(blocks[i], sizes[i]);
  // The first made room for the third, and the last never fitted.
  EXPECT_EQ(cache.cached_bytes(), 5 * kMiB);
  EXPECT_EQ(cache.Allocate(kMiB), blocks[1]);
  EXPECT_EQ(cache.cached_bytes(), 4 * kMiB);
  cache.Free(blocks[1], kMiB);
  cache.Trim();
  EXPECT_EQ(cache.cached_bytes(), 0);
}

TEST(BlockCacheTest, ThreadsNeverShareABlock) {
  BlockCache cache(kMiB / 8);
  std::vector<std::jthread> threads(4);
  for (char id = 0; std::jthread & thread : threads) {
    thread = std::jthread([&cache, id = ++id] {
      for (size_t i = 0; i < 1000; ++i) {
        const size_t bytes = BlockCache::kSmallestBlock * (1 + i % 3);
        char* block = cache.Allocate(bytes);
        std::memset(block, id, 64);
        if (i % 50 == 0) std::this_thread::yield();
        EXPECT_EQ(std::count(block, block + 64, id), 64);
        cache.Free(block, bytes);
      }
    });
  }
  threads.clear();
  EXPECT_LE(cache.cached_bytes(), kMiB / 8);
  cache.Trim();
}

TEST(StorageTest, EverySizeIsAlignedAndWritable) {
  for (const size_t bytes : {0UL, 1UL, 100UL, 16383UL, 16384UL, kMiB, 2 * kMiB + 1}) {
    const Ref<Storage> storage = Storage::Allocate(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(storage->data()) % Storage::kAlignment, 0);
    std::memset(storage->data(), 0xFF, bytes);
    EXPECT_EQ(storage->size(), bytes);
  }
}

TEST(StorageTest, ALargeBlockIsReusedWithItsPages) {
  Storage::Allocate(64 * kMiB)->data()[kMiB] = 7;
  EXPECT_EQ(Storage::Allocate(64 * kMiB)->data()[kMiB], 7);
}

TEST(StorageTest, AnImpossibleSizeIsAnError) {
  WEFT_EXPECT_ERROR(Storage::Allocate(SIZE_MAX), kResourceExhausted, "18446744073709551615");
  WEFT_EXPECT_ERROR(Storage::Allocate(size_t{1} << 47), kResourceExhausted, "cannot allocate");
}

TEST(TensorTest, HoldsItsData) {
  const Tensor tensor = Tensor::FromData<float>({1, 2, 3, 4, 5, 6}, {2, 3});
  EXPECT_EQ(Describe(tensor), "float32[2, 3]");
  EXPECT_THAT(tensor.strides(), ElementsAre(3, 1));
  EXPECT_EQ(tensor.size(-1), 3);
  EXPECT_EQ(tensor.nbytes(), 24);
  EXPECT_THAT(tensor.ToVector<float>(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(Tensor::FromData<bool>({true, false}, {2}).ToVector<bool>(),
              ElementsAre(true, false));
}

TEST(TensorTest, MayBeAScalarOrEmpty) {
  EXPECT_EQ(Tensor::Empty({}).numel(), 1);
  EXPECT_EQ(Tensor::Empty({}).rank(), 0);
  EXPECT_EQ(Tensor::Empty({0}).numel(), 0);
  EXPECT_THAT(Tensor::FromData<float>({}, {3, 0}).DenseCopy().ToVector<float>(), ElementsAre());
}

TEST(TensorTest, ItemReadsEveryDType) {
  const auto item = []<class T>(T value) { return Tensor::FromData<T>({value}, {1}).Item(); };
  EXPECT_EQ(item(true), 1);
  EXPECT_EQ(item(uint8_t{200}), 200);
  EXPECT_EQ(item(int8_t{-3}), -3);
  EXPECT_EQ(item(int16_t{-300}), -300);
  EXPECT_EQ(item(int32_t{-70000}), -70000);
  EXPECT_EQ(item(kHuge), 0x1p62);
  EXPECT_EQ(item(Float16(1.5F)), 1.5);
  EXPECT_EQ(item(BFloat16(-2.5F)), -2.5);
  EXPECT_EQ(item(0.25F), 0.25);
  EXPECT_EQ(item(0.1), 0.1);
}

TEST(TensorTest, AnAliasSharesElementsAndACopyDoesNot) {
  const Tensor tensor = Tensor::FromData<int32_t>({1}, {1});
  const Tensor copy = tensor.DenseCopy();
  EXPECT_TRUE(tensor.is_sole_owner());
  const Tensor alias = tensor.Dense();
  EXPECT_FALSE(tensor.is_sole_owner());
  EXPECT_NE(alias.identity(), tensor.identity());
  *tensor.data<int32_t>() = 2;
  EXPECT_EQ(alias.Item(), 2);
  EXPECT_EQ(copy.Item(), 1);
}

TEST(TensorTest, BadInputIsNamed) {
  WEFT_EXPECT_ERROR(Tensor::Empty({2, -1}), kInvalidArgument, "[2, -1]", "negative");
  WEFT_EXPECT_ERROR(Tensor::Empty({kHuge, 4}), kInvalidArgument, "overflows");
  WEFT_EXPECT_ERROR(Tensor::Empty({0, kHuge, kHuge}), kInvalidArgument, "overflows");
  WEFT_EXPECT_ERROR(Tensor::Empty(Shape(65, 1)), kInvalidArgument, "65");
  WEFT_EXPECT_ERROR(Tensor::FromData<float>({1, 2}, {3}), kInvalidArgument, "float32[3]", "has 2");
  const Tensor tensor = Tensor::Empty({2});
  WEFT_EXPECT_ERROR(tensor.data<double>(), kInvalidArgument, "float64", "float32[2]");
  WEFT_EXPECT_ERROR(tensor.Item(), kInvalidArgument, "one element");
  WEFT_EXPECT_ERROR(tensor.size(1), kInvalidArgument, "no dimension 1");
  WEFT_EXPECT_ERROR(tensor.size(-2), kInvalidArgument, "no dimension -2");
  WEFT_EXPECT_ERROR(Tensor().ToVector<float>(), kInvalidArgument, "undefined");
}

TEST(TensorTest, AViewMustLieWithinItsStorage) {
  const auto view = [storage = Storage::Allocate(24)](ShapeView shape, ShapeView strides,
                                                      int64_t offset) {
    return Tensor::FromStorage(storage, DType::kFloat32, shape, strides, offset);
  };
  EXPECT_TRUE(view({2, 1, 3}, {3, 99, 1}, 0).is_contiguous());
  EXPECT_FALSE(view({3, 2}, {1, 3}, 0).is_contiguous());
  EXPECT_EQ(view({1000}, {0}, 5).numel(), 1000);
  EXPECT_EQ(view({0}, {1}, 6).numel(), 0);
  WEFT_EXPECT_ERROR(view({2, 3}, {3, 1}, 1), kInvalidArgument, "offset 1", "24 bytes");
  WEFT_EXPECT_ERROR(view({2}, {-1}, 1), kInvalidArgument, "strides [-1]");
  WEFT_EXPECT_ERROR(view({2}, {1}, -1), kInvalidArgument, "offset -1");
  WEFT_EXPECT_ERROR(view({0}, {1}, 7), kInvalidArgument, "offset 7");
  WEFT_EXPECT_ERROR(view({2}, {}, 0), kInvalidArgument, "strides []");
  WEFT_EXPECT_ERROR(view({5}, {kHuge}, 0), kInvalidArgument, "no view");
}

std::string GatherOneByOne(const Tensor& view) {
  const size_t element_size = ElementSize(view.dtype());
  std::string bytes;
  for (int64_t i = 0; i < view.numel(); ++i) {
    int64_t at = 0;
    for (int64_t dim = view.rank() - 1, rest = i; dim >= 0; rest /= view.size(dim--)) {
      at += rest % view.size(dim) * view.strides()[dim];
    }
    bytes.append(view.raw_data() + at * element_size, element_size);
  }
  return bytes;
}

TEST(TensorTest, CopyToGathersAnyView) {
  std::mt19937 random(1);
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() % bound); };
  const Ref<Storage> storage = Storage::Allocate(2 * kMiB);
  std::generate_n(storage->data(), storage->size(), [&] { return static_cast<char>(random()); });
  for (int trial = 0; trial < 2000; ++trial) {
    // Lays the dimensions out in a random order, with some stepped and some broadcast.
    const int64_t rank = 1 + below(5);
    Shape order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    Shape shape(rank);
    Shape strides(rank);
    int64_t stride = 1;
    for (const int64_t dim : order) {
      shape[dim] = 1 + below(rank <= 2 ? 70 : 5);
      if (below(4) == 0) stride *= 2;
      if (below(6) == 0) continue;
      strides[dim] = stride;
      stride *= shape[dim];
    }
    const Tensor view =
        Tensor::FromStorage(storage, kAllDTypes[below(10)], shape, strides, below(9));
    std::string copied(view.nbytes() + 2, '#');
    view.CopyTo(&copied[1]);
    ASSERT_TRUE(copied == "#" + GatherOneByOne(view) + "#")
        << Describe(view) << " with strides " << ToString(strides);
  }
}

TEST(AdoptTest, SharesTheMemoryAndReleasesItOnceAfterItsLastView) {
  float memory[] = {1, 2, 3, 4};
  int releases = 0;
  Tensor adopted =
      Tensor::Adopt(memory, sizeof memory, {2, 2}, DType::kFloat32, [&] { ++releases; });
  Tensor column = Tensor::FromStorage(adopted.storage(), DType::kFloat32, {2}, {2}, 1);
  adopted = Tensor();
  memory[3] = 7;
  EXPECT_THAT(column.ToVector<float>(), ElementsAre(2, 7));
  EXPECT_EQ(releases, 0);
  column = Tensor();
  EXPECT_EQ(releases, 1);
}

TEST(AdoptTest, ReleasesNothingThatItRefuses) {
  alignas(float) char memory[12] = {};
  const auto adopt = [](char* data, size_t bytes) {
    return Tensor::Adopt(data, bytes, {2}, DType::kFloat32, [] { ADD_FAILURE(); });
  };
  WEFT_EXPECT_ERROR(adopt(memory, 4), kInvalidArgument, "8 bytes", "4 bytes");
  WEFT_EXPECT_ERROR(adopt(memory, 12), kInvalidArgument, "8 bytes", "12 bytes");
  WEFT_EXPECT_ERROR(adopt(memory + 1, 8), kInvalidArgument, "aligned");
}

}  // namespace
}  // namespace weft
