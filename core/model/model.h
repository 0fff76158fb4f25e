#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/function/function.h"
#include "core/function/value_traits.h"
#include "core/model/row_source.h"

namespace weft {

struct ModelOptions {
  // Whether the weights may stay in the file's pages, which makes loading take no memory.
  bool map = true;
  // Whether to check the weights against their checksums, which takes reading them once.
  bool verify = true;
  // Where its weights are, and its calls run, wherever it was exported.
  Device device;
};

// What torch.export.save wrote to a .pt2 archive; see docs/models.md. Copies are the same model.
// Thread-safe. Failures throw Error. Only a call that fails after updating a buffer leaves a trace.
//
//   weft::Model model = weft::Model::Load("classifier.pt2");
//   weft::Backward(CrossEntropyLoss(model.Forward(x), y));
class Model {
 public:
  static Model Load(const std::string& path, const ModelOptions& options = {});
  static Model Parse(std::string_view archive, const ModelOptions& options = {});

  // "forward", unless the archive has several programs.
  std::vector<std::string> methods() const;

  Device device() const;

  // Takes what the Python method took, by position or with Kw(), and gives what it gave.
  template <class R = Value, class... A>
  R Call(const std::string& method, A&&... arguments) const {
    return Run(method, MakeArguments(std::forward<A>(arguments)...)).template As<R>();
  }
  template <class R = Tensor, class... A>
  R Forward(A&&... arguments) const {
    return Call<R>("forward", std::forward<A>(arguments)...);
  }
  // The untyped form. A call that a worker serves records gradients only in a pass.
  Value Run(const std::string& method, Arguments arguments, CallContext context = {}) const;
  // A model whose rows are elsewhere needs to be told whose calls fetch them, and in which pass.
  Value RunIn(const Caller& caller, const std::string& method, Arguments arguments) const;
  template <class R = Tensor, class... A>
  R ForwardIn(const Caller& caller, A&&... arguments) const {
    return RunIn(caller, "forward", MakeArguments(std::forward<A>(arguments)...)).template As<R>();
  }

  // A fresh copy of what the method was exported with, if the archive has that.
  std::optional<Arguments> SampleInputs(const std::string& method = "forward") const;

  // The model's own tensors, by PyTorch's names. Tied ones are one tensor under each name.
  std::map<std::string, Tensor> parameters() const;
  std::map<std::string, Tensor> buffers() const;
  // The parameters that need gradients, each once: what an optimizer takes.
  std::vector<Tensor> trainable() const;

  // A copy of what state_dict() would hold.
  std::map<std::string, Tensor> Weights() const;
  // Copies values into the model's own tensors, between calls, so optimizers and models that share
  // them follow. If `strict`, every name must be known and every weight given under some name.
  void SetWeights(const std::map<std::string, Tensor>& weights, bool strict = true) const;
  // The same two with a safetensors file.
  void SaveWeights(const std::string& path) const;
  void LoadWeights(const std::string& path, bool strict = true) const;
  // Makes this model use the very tensors of another export of the same module.
  void ShareWeightsOf(const Model& other) const;

  // The parameters that it uses only as the tables of embeddings and of embedding bags.
  std::vector<std::string> embeddings() const;

  // Makes later calls use the programs and weights of `next`, while those under way finish on the
  // old. It must have every method of this one, alike in all but the sizes of its tensors.
  void Replace(const Model& next) const;

  // Internal, from here on.

  // Parses a flat uint8 tensor. It is copied unless this is the only handle to it.
  static Model FromTensor(Tensor archive, const ModelOptions& options = {});
  // Runs with nothing nested, and without the inputs that export fixed.
  std::vector<Value> RunFlat(const std::string& method, std::vector<Value> inputs) const;
  // A method as a Function called `name`, which follows the model through Replace().
  Function FunctionOf(const std::string& method, const std::string& name) const;
  // Makes later calls get the rows of some embeddings() from elsewhere. They are then no longer
  // among its parameters or weights, under any name. See ShardEmbeddings.
  void UseRowsOf(const std::map<std::string, Ref<RowSource>>& sources) const;

 private:
  friend struct ValueTraits<Model>;
  class State;

  explicit Model(Ref<Object> state) : state_(std::move(state)) {}
  State& state() const;

  Ref<Object> state_;
};

template <>
struct ValueTraits<Model> {
  static Model From(const Value& value);
  static Value To(const Model& model) { return model.state_; }
  static std::string TypeName() { return "Model"; }
};

}  // namespace weft
