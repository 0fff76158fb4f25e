#include <fstream>

#include "absl/strings/str_replace.h"
#include "core/base/file.h"
#include "core/model/archive/file_bytes.h"
#include "core/tensor/testing.h"
#include "tests/model/checksums.h"
#include "tests/model/support.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string Contents(const std::string& path) { return ReadAtMost(path, 4 << 20); }

// The two texts have one length.
Model Edited(const std::string& name, const std::string& from, const std::string& to) {
  std::string bytes = WithoutChecksums(Contents(ArchivePath(name)));
  EXPECT_GT(absl::StrReplaceAll({{from, to}}, &bytes), 0) << from;
  return Model::Parse(bytes);
}

TEST(Archive, SaysWhatAWrongFileIs) {
  constexpr char kRemedy[] = "torch.export.save";
  WEFT_EXPECT_ERROR(Model::Load("tests/model/archives/torchscript.pt"), kInvalidArgument,
                    "torchscript.pt: ", "TorchScript", kRemedy);
  WEFT_EXPECT_ERROR(Model::Load("tests/model/archives/state_dict.pt"), kInvalidArgument,
                    "from torch.save", kRemedy);
  WEFT_EXPECT_ERROR(Model::Load(ReferencePath("mlp.grads.safetensors")), kInvalidArgument,
                    "safetensors, which hold weights", kRemedy);
  WEFT_EXPECT_ERROR(Model::Parse(""), kInvalidArgument, "empty");
  WEFT_EXPECT_ERROR(Model::Parse("version https://git-lfs"), kInvalidArgument, "git lfs pull");
  WEFT_EXPECT_ERROR(Model::Load("tests/model/archives"), kInvalidArgument, "folder");
  WEFT_EXPECT_ERROR(Model::Load("absent.pt2"), kNotFound, "absent.pt2");
  WEFT_EXPECT_ERROR(Model::FromTensor(Zeros({4})), kInvalidArgument, "uint8");
}

TEST(Archive, NamesAnUnknownVersionAndWhatCannotBeLoaded) {
  WEFT_EXPECT_ERROR(Edited("counter", R"("major": 8)", R"("major": 9)"), kUnimplemented,
                    "schema version 9.20", "later Tensorweft");
  EXPECT_THAT(Edited("counter", R"("minor": 20)", R"("minor": 99)").methods(),
              ElementsAre("forward"));
  WEFT_EXPECT_ERROR(Edited("counter", R"("use_pickle": false)", R"("use_pickle":  true)"),
                    kUnimplemented, "the weight \"calls\"", "nothing in a file is executed");
  WEFT_EXPECT_ERROR(Edited("counter", R"("nodes")", R"("nodez")"), kInvalidArgument,
                    "models/model.json", "lacks \"nodes\"", "export the model again");
}

TEST(Archive, NamesEveryOperatorThatIsLacking) {
  WEFT_EXPECT_ERROR(Model::Load(ArchivePath("exotic")), kUnimplemented, "aten::special_bessel_j0",
                    "aten::special_airy_ai");
  const MethodSummary summary = InspectModel(ArchivePath("exotic")).at("forward");
  EXPECT_THAT(summary.lacking, ElementsAre("aten::special_airy_ai", "aten::special_bessel_j0"));
  EXPECT_EQ(summary.operators.size(), 3);
}

// X26
TEST(Archive, ChecksSizesBeforeAllocating) {
  const size_t limit = SetMemoryLimit(MemoryUsed() + (1 << 20));
  WEFT_EXPECT_ERROR(Edited("methods", R"("sizes": [{"as_int": 3}, {"as_int": 2}])",
                           R"("sizes":[{"as_int":99999},{"as_int":2}])"),
                    kInvalidArgument, "encoder.weight", "no view of a storage of 24 bytes");
  WEFT_EXPECT_ERROR(Edited("history", R"("sizes": [{"as_int": 2}, {"as_int": 2}])",
                           R"("sizes":[{"as_int":2000000000}]        )"),
                    kInvalidArgument, "\"places\"", "contiguous()");
  std::string bytes = Contents(ArchivePath("counter"));
  // Both sizes of the last member, in the list at the end.
  bytes.replace(bytes.rfind("PK\x01\x02") + 20, 8, 8, '\x7F');
  WEFT_EXPECT_ERROR(Model::Parse(bytes), kDataLoss, "claims 2139062143 bytes");
  SetMemoryLimit(limit);
}

// X26
TEST(Archive, NoticesEveryCutAndEveryChangedByteThatMatters) {
  const std::string whole = Contents(ArchivePath("normed_eval"));
  const Tensor x = Ones({2, 3});
  const std::vector<float> wanted = Elements(Model::Parse(whole).Forward(x));
  for (size_t at = 4; at < whole.size() - 32; at += 13) {
    WEFT_EXPECT_ERROR(Model::Parse(whole.substr(0, at)), kDataLoss, "damaged");
    std::string changed = whole;
    changed[at] ^= 0x10;
    std::ignore =
        StatusOf([&] { EXPECT_EQ(Elements(Model::Parse(changed).Forward(x)), wanted) << at; });
  }
}

// X25
TEST(Archive, RunsNothingThatAPickleNames) {
  // It holds the zip of the sample inputs, whose checksums go too.
  const Model model =
      Edited("counter", "torch._utils\n_rebuild_tensor_v2", "subprocess\ngetstatusoutput_____");
  WEFT_EXPECT_ERROR(model.SampleInputs(), kInvalidArgument, "subprocess.getstatusoutput",
                    "only tensors and plain containers");
  EXPECT_EQ(model.Forward(Ones({2, 2}), Ones({2, 2})).numel(), 4);
}

TEST(Archive, MapsALargeFileAndSurvivesItsOverwriting) {
  const std::string path = ::testing::TempDir() + "mapped.bin";
  std::ofstream(path) << std::string(3 << 20, 'a');
  const size_t used = MemoryUsed();
  const Ref<Storage> bytes = model::FileBytes(path, /*may_map=*/true);
  EXPECT_EQ(MemoryUsed(), used);
  EXPECT_THAT(Contents("/proc/self/maps"), HasSubstr("mapped.bin"));
  bytes->data()[5] = 'b';
  EXPECT_EQ(Contents(path)[5], 'a');

  std::ofstream(path) << "shorter";
  EXPECT_THAT(Contents("/proc/self/maps"), Not(HasSubstr("mapped.bin")));
  EXPECT_EQ(std::count(bytes->data(), bytes->data() + bytes->size(), 'a'), (3 << 20) - 1);
  EXPECT_EQ(Contents(path), "shorter");
}

}  // namespace
}  // namespace weft
