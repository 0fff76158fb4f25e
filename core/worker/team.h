#pragma once

#include <string>
#include <vector>

#include "core/collectives/reduce_op.h"
#include "core/worker/caller.h"

namespace weft {

// The members that take part in tensor collectives together. Making one sends nothing. Thread-safe.
//
//   const weft::Team everyone(worker);
//   weft::Tensor mean = everyone.AllReduce(gradient, weft::ReduceOp::kMean);
//
// Each member's nth collective meets the others' nth, counting those of every Team with the same
// members and tag. So all begin theirs in one order, and threads that cannot keep to one use a tag
// each. The members pass tensors of one shape and dtype, and leave them unchanged until the result
// is ready. That is a new tensor with no history, which has the same bits wherever it is the same
// result. Parts are in rank order. Members that disagree, die, give up or do not come in time make
// it fail on every member, with their names.
class Team {
 public:
  // `members` include this worker, and are the whole group if there are none. Each collective has
  // the timeout of `caller`.
  explicit Team(Caller caller, std::vector<std::string> members = {}, std::string tag = "")
      : caller_(std::move(caller)), members_(std::move(members)), tag_(std::move(tag)) {}

  // The members' tensors, combined element by element.
  Future<Value> AllReduceAsync(const Tensor& tensor, ReduceOp op = ReduceOp::kSum) const;
  // This member's equal part of that, along the first dimension.
  Future<Value> ReduceScatterAsync(const Tensor& tensor, ReduceOp op = ReduceOp::kSum) const;
  // The members' tensors, joined along the first dimension. Scalars make a vector.
  Future<Value> AllGatherAsync(const Tensor& tensor) const;
  // The tensor of `root`. The others may pass an undefined one, to take whatever it has.
  Future<Value> BroadcastAsync(const Tensor& tensor, const Target& root) const;
  // This member's equal part of each one's tensor, joined along the first dimension.
  Future<Value> AllToAllAsync(const Tensor& tensor) const;
  Future<Done> BarrierAsync() const;

  // Takes this member's turn in place of a collective that it cannot begin, and fails that on the
  // others with `why`. Otherwise they would wait, and then meet its next one.
  void Withdraw(const absl::Status& why) const;
  // Gives what `prepare` does, and withdraws if that throws.
  template <class F>
  auto OrWithdraw(F prepare) const {
    try {
      return prepare();
    } catch (...) {
      Withdraw(CurrentExceptionStatus());
      throw;
    }
  }

  // The collectives again, waiting. They throw Error.
  Tensor AllReduce(const Tensor& tensor, ReduceOp op = ReduceOp::kSum) const {
    return AllReduceAsync(tensor, op).Get().ToTensor();
  }
  Tensor ReduceScatter(const Tensor& tensor, ReduceOp op = ReduceOp::kSum) const {
    return ReduceScatterAsync(tensor, op).Get().ToTensor();
  }
  Tensor AllGather(const Tensor& tensor) const { return AllGatherAsync(tensor).Get().ToTensor(); }
  Tensor Broadcast(const Tensor& tensor, const Target& root) const {
    return BroadcastAsync(tensor, root).Get().ToTensor();
  }
  Tensor AllToAll(const Tensor& tensor) const { return AllToAllAsync(tensor).Get().ToTensor(); }
  void Barrier() const { BarrierAsync().Get(); }

 private:
  Future<Value> Run(collectives::Request request) const;

  Caller caller_;
  std::vector<std::string> members_;
  std::string tag_;
};

}  // namespace weft
