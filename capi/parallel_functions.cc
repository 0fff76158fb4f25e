// Each function starts with Use(), so that a selective build which leaves the feature out keeps
// only its schema.

#include "capi/dist_optimizer_object.h"
#include "capi/local_functions.h"
#include "core/base/optional.h"
#include "core/worker/plumbing.h"
#include "tensorweft.h"

namespace weft::capi {
namespace {

using Names = std::vector<std::string>;
using Tensors = std::vector<Tensor>;
using Stages = std::vector<Stage>;

[[gnu::always_inline]] inline void Use() { UseFeature("parallel"); }

// Runs `work` on one of the worker's threads once `ready` is, as weft_invoke would have on this
// one.
Value Later(const Here& here, const Future<Done>& ready, std::function<Value(const Caller&)> work) {
  return ready.Then([setting = here.setting(), work = std::move(work)](const Future<Done>&) {
    const Caller& caller = setting.caller();
    const SettingScope in_force(setting);
    const ThreadBudget::Scope budget(caller.thread_budget());
    const ParameterScope parameters = caller.UseParameters();
    const profile::Scope recording(Plumbing::RecorderOf(caller));
    return work(caller);
  });
}

// For work that waits for peers. A host that will not wait for as long as it takes gets a future.
Value Waiting(const Here& here, std::function<Value(const Caller&)> work) {
  if (here.waits_for_ever()) return work(here.caller());
  const Promise<Value> now = here.caller().NewPromise();
  now.Set({});
  return Later(here, AllOf(std::vector{now.future()}), std::move(work));
}

// The same for a lookup, which stays on this thread if its rows come in time.
Value WithRows(const Here& here, const PendingRows& pending,
               const std::function<Tensor(const PickedRows&)>& look_up) {
  if (pending.arrived.ReadyWithin(here.SpendPatience())) return look_up(pending.take());
  return Later(here, pending.arrived,
               [pending, look_up](const Caller&) { return look_up(pending.take()); });
}

BagMode BagModeNamed(std::string_view name) {
  if (name == "sum") return BagMode::kSum;
  if (name == "mean") return BagMode::kMean;
  if (name == "max") return BagMode::kMax;
  Throw(InvalidArgument(R"(a bag's mode is "sum", "mean" or "max", not "%s")", name));
}

TrainingState StateOf(const Value& tensors, const Value& optimizers) {
  TrainingState state{tensors.As<std::map<std::string, Value>>()};
  for (const Value& each : optimizers.items())
    state.optimizers.push_back(ObjectAs<DistOptimizerObject>(each).optimizer);
  return state;
}

void AddTables(Registry& functions) {
  functions.Add(MakeFunction("weft::host_tables() -> ()", [](const Here& here) {
    Use();
    HostTables(here.worker()->worker);
  }));
  functions.Add(MakeFunction(
      "weft::table_create(str[] workers, int rows, int columns, ScalarType? dtype=None, float "
      "deviation=1.0, int seed=0) -> Any",
      [](const Here& here, const Names& workers, int64_t rows, int64_t columns,
         std::optional<DType> dtype, double deviation, int64_t seed) {
        Use();
        return Waiting(here, [=](const Caller& caller) {
          return ToValue(ShardedTable::Create(caller, workers, rows, columns,
                                              {dtype.value_or(DType::kFloat32), deviation, seed}));
        });
      }));
  functions.Add(MakeFunction(
      "weft::table_from(str[] workers, Tensor weights, bool trainable=True) -> Any",
      [](const Here& here, const Names& workers, const Tensor& weights, bool trainable) {
        Use();
        return Waiting(here, [=](const Caller& caller) {
          return ToValue(ShardedTable::From(caller, workers, weights, trainable));
        });
      }));
  functions.Add(MakeFunction(
      "weft::table_lookup(Any table, Tensor indices, int? padding_index=None, bool "
      "scale_by_frequency=False) -> Tensor",
      [](const Here& here, const Value& table, const Tensor& indices,
         std::optional<int64_t> padding, bool by_frequency) {
        Use();
        return WithRows(here, table.As<ShardedTable>().Request(here.caller(), indices, padding),
                        [=](const PickedRows& rows) {
                          return Embedding(rows, {.scale_by_frequency = by_frequency});
                        });
      }));
  functions.Add(MakeFunction(
      "weft::table_lookup_bags(Any table, Tensor indices, Tensor offsets, str mode=\"sum\", "
      "Tensor? weights=None, "
      "bool include_last_offset=False, int? padding_index=None, bool scale_by_frequency=False) -> "
      "Tensor",
      [](const Here& here, const Value& table, const Tensor& indices, const Tensor& offsets,
         std::string_view mode, const std::optional<Tensor>& weights, bool include_last_offset,
         std::optional<int64_t> padding, bool by_frequency) {
        Use();
        const BagOptions options{BagModeNamed(mode),
                                 weights.value_or(Tensor()),
                                 include_last_offset,
                                 {.scale_by_frequency = by_frequency}};
        return WithRows(
            here, table.As<ShardedTable>().Request(here.caller(), indices, padding),
            [=](const PickedRows& rows) { return EmbeddingBag(rows, offsets, options); });
      }));
  functions.Add(MakeFunction(
      "weft::table_gather(Any table) -> Tensor", [](const Here& here, const Value& table) {
        Use();
        return Waiting(
            here, [=](const Caller& caller) { return table.As<ShardedTable>().Gather(caller); });
      }));
  functions.Add(MakeFunction(
      "weft::table_gradient(Any table) -> Tensor?", [](const Here& here, const Value& table) {
        Use();
        return Waiting(here,
                       [=](const Caller& pass) { return table.As<ShardedTable>().Gradient(pass); });
      }));
}

void AddShardedModels(Registry& functions) {
  functions.Add(MakeFunction("weft::model_embeddings(Model self) -> str[]", [](const Model& self) {
    Use();
    return self.embeddings();
  }));
  functions.Add(MakeFunction(
      "weft::model_shard_embeddings(Model self, str[] workers, str[] names=[]) -> Dict(str, Any)",
      [](const Here& here, const Model& model, const Names& workers, const Names& names) {
        Use();
        return Waiting(here, [=](const Caller& caller) {
          return ToValue(ShardEmbeddings(caller, model, workers, names));
        });
      }));
  functions.Add(MakeFunction("weft::model_use_tables(Model self, Dict(str, Any) tables) -> ()",
                             [](const Model& model, const Value& tables) {
                               Use();
                               UseTables(model, tables.As<Tables>());
                             }));
}

void AddPipelines(Registry& functions) {
  functions.Add(MakeFunction("weft::host_stages() -> ()", [](const Here& here) {
    Use();
    HostStages(here.worker()->worker);
  }));
  functions.Add(MakeFunction(
      "weft::pipeline_forward(Any[] stages, int micro_batches, Tensor[] inputs) -> Tensor",
      [](const Here& here, const Value& stages, int64_t micro_batches, const Tensors& inputs) {
        Use();
        const Pipeline pipeline(stages.As<Stages>(), micro_batches);
        return Waiting(here,
                       [=](const Caller& caller) { return pipeline.Forward(caller, inputs); });
      }));
  functions.Add(
      MakeFunction("weft::pipeline_train(Any[] stages, int micro_batches, Tensor[] inputs, Any "
                   "loss, Tensor[] targets=[]) -> float",
                   [](const Here& here, const Value& stages, int64_t micro_batches,
                      const Tensors& inputs, const Value& loss, const Tensors& targets) {
                     Use();
                     const Pipeline pipeline(stages.As<Stages>(), micro_batches);
                     return Waiting(here, [=](const Caller& pass) {
                       return pipeline.Train(pass, inputs, loss.As<Stage>(), targets);
                     });
                   }));
}

void AddReplicas(Registry& functions) {
  functions.Add(
      MakeFunction("weft::data_parallel(Tensor[] parameters, str[] members=[], str? tag=None, int? "
                   "bucket_bytes=None, RRef[] shards=[]) -> DataParallel",
                   [](const Here& here, const Tensors& parameters, const Names& members,
                      const std::optional<std::string>& tag, std::optional<int64_t> bucket_bytes,
                      const std::vector<RRef>& shards) {
                     Use();
                     DataParallelOptions options{.members = members, .shards = shards};
                     if (tag) options.tag = *tag;
                     if (bucket_bytes) options.bucket_bytes = *bucket_bytes;
                     return Waiting(here, [=](const Caller& worker) {
                       return ToValue(DataParallel(worker, parameters, options));
                     });
                   }));
  functions.Add(MakeFunction("weft::data_parallel_is_first(DataParallel self) -> bool",
                             [](const Value& self) {
                               Use();
                               return self.As<DataParallel>().is_first();
                             }));
  functions.Add(MakeFunction("weft::data_parallel_backward(DataParallel self, Tensor loss) -> ()",
                             [](const Here& here, const Value& self, const Tensor& loss) {
                               Use();
                               return Waiting(here, [=](const Caller& pass) {
                                 self.As<DataParallel>().Backward(pass, loss);
                                 return Value();
                               });
                             }));
  functions.Add(MakeFunction(
      "weft::data_parallel_step(DataParallel self, DistOptimizer optimizer) -> ()",
      [](const Here& here, const Value& self, const Value& optimizer) {
        Use();
        return Waiting(here, [=](const Caller& pass) {
          self.As<DataParallel>().Step(pass, ObjectAs<DistOptimizerObject>(optimizer).optimizer);
          return Value();
        });
      }));
  functions.Add(MakeFunction("weft::data_parallel_withdraw(DataParallel self, str why) -> ()",
                             [](const Here& here, const Value& self, const std::string& why) {
                               Use();
                               self.As<DataParallel>().Withdraw(here.caller(),
                                                                absl::CancelledError(why));
                             }));
  functions.Add(MakeFunction(
      "weft::data_parallel_clip_grad_norm(DataParallel self, DistOptimizer optimizer, float "
      "max_norm) -> float",
      [](const Here& here, const Value& self, const Value& optimizer, double max_norm) {
        Use();
        return Waiting(here, [=](const Caller& pass) {
          return self.As<DataParallel>().ClipGradNorm(
              pass, ObjectAs<DistOptimizerObject>(optimizer).optimizer, max_norm);
        });
      }));
}

void AddCheckpoints(Registry& functions) {
  functions.Add(MakeFunction("weft::host_checkpoints(str root) -> ()",
                             [](const Here& here, const std::string& root) {
                               Use();
                               HostCheckpoints(here.worker()->worker, root);
                             }));
  functions.Add(MakeFunction(
      "weft::save_checkpoint(str folder, Dict(str, Any) tensors, DistOptimizer[] optimizers=[], "
      "Dict(str, str)? notes=None) -> ()",
      [](const Here& here, const std::string& folder, const Value& tensors, const Value& optimizers,
         const Value& notes) {
        Use();
        return Waiting(here, [=](const Caller& caller) {
          SaveCheckpoint(caller, folder, StateOf(tensors, optimizers),
                         notes.is_none() ? std::map<std::string, std::string>()
                                         : notes.As<std::map<std::string, std::string>>());
          return Value();
        });
      }));
  functions.Add(MakeFunction(
      "weft::restore_checkpoint(str folder, Dict(str, Any) tensors, DistOptimizer[] optimizers=[]) "
      "-> Dict(str, str)",
      [](const Here& here, const std::string& folder, const Value& tensors,
         const Value& optimizers) {
        Use();
        return Waiting(here, [=](const Caller& caller) {
          return ToValue(RestoreCheckpoint(caller, folder, StateOf(tensors, optimizers)));
        });
      }));
  functions.Add(MakeFunction("weft::checkpoint_notes(str folder) -> Dict(str, str)?",
                             [](const std::string& folder) {
                               Use();
                               return CheckpointNotes(folder);
                             }));
  functions.Add(MakeFunction(
      "weft::merge_checkpoint(str folder, str path, str prefix=\"\") -> ()",
      [](const std::string& folder, const std::string& path, const std::string& prefix) {
        Use();
        MergeCheckpoint(folder, path, prefix);
      }));
}

}  // namespace

void AddParallelFunctions(Registry& functions) {
  AddTables(functions);
  AddShardedModels(functions);
  AddPipelines(functions);
  AddReplicas(functions);
  AddCheckpoints(functions);
}

}  // namespace weft::capi
