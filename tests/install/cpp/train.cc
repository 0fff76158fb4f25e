// Rank 0 fits w in (2 * w - 6)^2, where rank 1 does the doubling.
#include <cstdio>

#include "tensorweft.h"

int main() {
  weft::Worker worker;
  worker.Register("twice", [](const weft::Tensor& x) { return x * 2; });
  worker.Start();
  if (worker.info().rank == 0) {
    const weft::Tensor w = weft::RequireGrad(weft::Full({}, 0, weft::DType::kFloat32));
    const weft::DistOptimizer optimizer(worker, weft::Sgd{.lr = 0.1}, {worker.Share(w)});
    for (int step = 0; step < 20; ++step) {
      const weft::Pass pass = worker.BeginPass();
      const weft::Tensor error = pass.Call<weft::Tensor>(1, "twice", w) - 6;
      pass.Backward(error * error);
      optimizer.Step(pass);
    }
    std::printf("w = %.3f\n", w.Item());
  }
  worker.Shutdown();
}
