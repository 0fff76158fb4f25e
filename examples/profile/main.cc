// Profiles one training step of a model that is split over three workers, and writes a Chrome
// trace.

#include <fstream>
#include <iostream>

#include "tensorweft.h"
#include "tools/flags/flags.h"

namespace {

using weft::Tensor;

Tensor NewWeight(int64_t outputs, int64_t inputs) {
  return RequireGrad(weft::Randn({outputs, inputs}) * 0.05);
}

int Run(const weft::Words& arguments) {
  std::string path = "step.json";
  weft::Flags flags("profile [--output FILE]", "Profiles one training step across three workers.");
  flags.String("--output FILE", "Gets the trace, for Perfetto or chrome://tracing", &path);
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;

  const std::shared_ptr<weft::Store> store = weft::NewMemoryStore();
  weft::Worker trainer = weft::Worker::Join({.name = "trainer", .store = store});
  weft::Worker body = weft::Worker::Join({.name = "body", .store = store});
  weft::Worker head = weft::Worker::Join({.name = "head", .store = store});
  const Tensor first = NewWeight(256, 128), second = NewWeight(256, 256), last = NewWeight(10, 256);
  head.Register("classify", [last](const Tensor& x) { return Linear(x, last); });
  body.Register("forward", [second](const weft::Request& request, const Tensor& x) {
    return request.CallAsync("head", "classify", Relu(Linear(x, second)));
  });

  const Tensor images = weft::Randn({64, 128});
  const Tensor labels = weft::Zeros({64}, weft::DType::kInt64);
  const auto step = [&](const weft::Caller& caller) {
    const weft::ProfileRange range = caller.BeginRange("step");
    const weft::Pass pass = caller.BeginPass();
    const auto logits = pass.Call<Tensor>("body", "forward", Relu(Linear(images, first)));
    pass.Backward(CrossEntropyLoss(logits, labels));
  };
  // The first steps open links and generate kernels.
  for (int i = 0; i < 20; ++i) step(trainer);

  const weft::Profile profile = trainer.BeginProfile({.shapes = true, .memory = true});
  step(profile);
  const weft::Timeline timeline = profile.Finish();
  if (!(std::ofstream(path) << timeline.ToChromeTrace() << std::flush)) {
    weft::Throw(weft::SystemFailure(errno, "cannot write " + path));
  }
  std::cout << "wrote " << timeline.events.size() << " events to " << path << '\n';
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return weft::RunProgram("profile", argc, argv, Run); }
