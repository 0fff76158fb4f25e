#pragma once

#include <map>
#include <string>
#include <vector>

#include "tensorweft.h"

namespace weft::compatibility {

// What the sample checkpoint is of: a sharded table and a matrix, trained with Adam.
class Job {
 public:
  Job(int shards, float initial_value)
      : table_(ShardedTable::From(Hosting(worker_), std::vector<std::string>(shards, "trainer"),
                                  Full({5, 2}, initial_value))),
        matrix_(RequireGrad(Full({2, 2}, initial_value))) {
    std::vector<RRef> parameters = table_.shards();
    parameters.push_back(worker_.Share(matrix_));
    state_ = {{{"table", ToValue(table_)}, {"matrix", matrix_}},
              {DistOptimizer(worker_, Adam{.lr = 0.1}, parameters)}};
  }

  void Save(const std::string& folder) const {
    SaveCheckpoint(worker_, folder, state_, {{"step", "2"}});
  }
  std::map<std::string, std::string> Restore(const std::string& folder) const {
    return RestoreCheckpoint(worker_, folder, state_);
  }

  void Train(int64_t step) const {
    const Pass pass = worker_.BeginPass();
    const Tensor rows = table_.Lookup(pass, Tensor::FromData<int64_t>({step, 4}, {2}));
    const Tensor error = Mm(rows, matrix_) - Tensor::FromData<float>({1, -2, 3, 0}, {2, 2});
    pass.Backward(Sum(error * error));
    state_.optimizers[0].Step(pass);
  }
  Tensor Weights() const { return Detach(Cat({table_.Gather(worker_), matrix_})); }

 private:
  static Worker& Hosting(Worker& worker) {
    HostTables(worker);
    worker.Start();
    return worker;
  }

  Worker worker_{{.name = "trainer"}};
  const ShardedTable table_;
  const Tensor matrix_;
  TrainingState state_;
};

}  // namespace weft::compatibility
