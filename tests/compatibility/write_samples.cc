// Writes this build's formats to a new folder, for later releases to test against.

#include <filesystem>
#include <fstream>

#include "tests/compatibility/conversation.h"
#include "tests/compatibility/job.h"
#include "tools/flags/flags.h"

namespace weft::compatibility {
namespace {

void WriteCheckpoint(const std::string& folder) {
  const Job job(/*shards=*/2, /*initial_value=*/0.5);
  job.Train(0);
  job.Train(1);
  job.Save(folder + "/checkpoint");
  const Tensor saved = job.Weights();
  job.Train(0);
  SaveSafetensors(folder + "/weights.safetensors", {{"saved", saved}, {"next", job.Weights()}});
}

void WriteStore(const std::string& path) {
  const std::shared_ptr<Store> store = ValueOrThrow(OpenFileStore(path));
  ThrowIfError(store->MultiSet({"text", "gone"}, {"one", "soon"}));
  ThrowIfError(store->Append("text", " two"));
  ValueOrThrow(store->Add("count", 41));
  ValueOrThrow(store->CompareSet("count", "41", "42"));
  ValueOrThrow(store->Delete("gone"));
}

int Main(const Words& words) {
  if (words.size() != 1 || !std::filesystem::create_directory(words[0])) {
    Throw(InvalidArgument("give one folder that does not exist yet: old samples never change"));
  }
  const std::string& folder = words[0];
  WriteCheckpoint(folder);
  WriteStore(folder + "/file.store");
  SaveTrace(folder + "/trace.yaml", {.root_operators = {"aten::add.Tensor"},
                                     .traced_operators = {"aten::add.Tensor", "aten::relu"},
                                     .kernel_dtypes = {{"Add", {"float32", "int64"}}},
                                     .custom_classes = {"RRef"},
                                     .build_features = {"autograd"},
                                     .backends = {"cpu"}});
  std::ofstream(folder + "/wire.txt") << RecordConversation(/*seed=*/1);
  return 0;
}

}  // namespace
}  // namespace weft::compatibility

int main(int argc, char** argv) {
  return weft::RunProgram("write_samples", argc, argv, weft::compatibility::Main);
}
