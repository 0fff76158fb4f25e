#pragma once

// The C++ API. Each of these headers documents its part; docs/cpp.md is the tour.
//
// Include only this one, since the others may move. They also declare some of the runtime's own
// names: docs/compatibility.md says which are the API.

// IWYU pragma: begin_exports
#include "core/autograd/autograd.h"
#include "core/autograd/compiled_backward.h"
#include "core/base/log.h"
#include "core/base/parallel.h"
#include "core/function/device_promise.h"
#include "core/model/inspection.h"
#include "core/model/model.h"
#include "core/model/safetensors.h"
#include "core/model/serving.h"
#include "core/ops/host_operators.h"
#include "core/ops/invoke.h"
#include "core/ops/kernel_engine.h"
#include "core/ops/ops.h"
#include "core/optim/clipping.h"
#include "core/optim/optimizer.h"
#include "core/parallel/checkpoint.h"
#include "core/parallel/data_parallel.h"
#include "core/parallel/pipeline.h"
#include "core/parallel/sharded_model.h"
#include "core/parallel/sharded_table.h"
#include "core/script/script.h"
#include "core/store/file_store.h"
#include "core/store/memory_store.h"
#include "core/store/store_collectives.h"
#include "core/store/store_server.h"
#include "core/store/tcp_store.h"
#include "core/tensor/device/allocator.h"
#include "core/tensor/device/stream.h"
#include "core/tensor/dlpack.h"
#include "core/tensor/half.h"
#include "core/tracer/tracer.h"
#include "core/worker/team.h"
#include "core/worker/version.h"
#include "core/worker/worker.h"
// IWYU pragma: end_exports
