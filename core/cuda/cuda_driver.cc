#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <set>
#include <thread>

#include "core/base/error.h"
#include "core/cuda/blas.h"
#include "core/cuda/drivers.h"
#include "core/cuda/launch.h"

namespace weft::cuda {
namespace {

using device::NativeEvent;
using device::NativeStream;

// Every failure is also left as the thread's last error, where a later call would find it.
bool Failed(cudaError_t error) {
  if (error != cudaSuccess) cudaGetLastError();
  return error != cudaSuccess;
}

// A kernel's fault is reported by whatever call comes next, and by every one after that.
void Check(cudaError_t error, const char* what) {
  if (!Failed(error)) return;
  Throw(Failure(error == cudaErrorMemoryAllocation ? Code::kResourceExhausted : Code::kInternal,
                "CUDA could not %s: %s", what, cudaGetErrorString(error)));
}

template <class Function>
Function* DriverFunction(const char* name) {
  void* function = nullptr;
  Check(cudaGetDriverEntryPointByVersion(name, &function, /*cudaVersion=*/12000, cudaEnableDefault),
        "find a function of its driver");
  if (function == nullptr) Throw(Failure(Code::kInternal, "CUDA's driver lacks %s", name));
  return reinterpret_cast<Function*>(function);
}

cudaStream_t HandleOf(NativeStream stream) { return static_cast<cudaStream_t>(stream.handle); }
cudaEvent_t HandleOf(NativeEvent event) { return static_cast<cudaEvent_t>(event.handle); }

// CUDA must not be called while exit() takes it down, and other threads go on running then.
class Use {
 public:
  Use() {
    ++count_;
    if (!exiting_) return;
    --count_;
    Throw(absl::CancelledError("the process is exiting"));
  }
  Use(const Use&) = delete;
  ~Use() { --count_; }

  static void EndAll() {
    exiting_ = true;
    while (count_ > 0) std::this_thread::yield();
  }

 private:
  static constinit inline std::atomic<int> count_{0};
  static constinit inline std::atomic<bool> exiting_{false};
};

class CudaDriver final : public device::Driver {
 public:
  char* Allocate(Device device, size_t bytes) override {
    void* memory = nullptr;
    // Pinned memory serves every device. Asking on one that is in use saves making a context.
    const Visit visit(*this, device.is_cpu() ? last_opened_.load() : device.index());
    const cudaError_t error = device.is_cpu() ? cudaHostAlloc(&memory, bytes, cudaHostAllocPortable)
                                              : cudaMalloc(&memory, bytes);
    if (Failed(error) && error == cudaErrorMemoryAllocation) return nullptr;
    Check(error, "allocate memory");
    return static_cast<char*>(memory);
  }

  void Free(Device device, char* memory) noexcept override {
    Quietly(device.is_cpu() ? last_opened_.load() : device.index(),
            [&] { return device.is_cpu() ? cudaFreeHost(memory) : cudaFree(memory); });
  }

  NativeStream OpenStream(int device, bool is_default) override {
    const Visit visit(*this, device);
    cudaStream_t stream = nullptr;
    // Otherwise it would take turns with the default stream.
    if (!is_default)
      Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    last_opened_ = device;
    Connect(device);
    return {device, stream};
  }

  // An event must be made on the device of the stream that records it.
  NativeEvent Record(NativeStream stream) override {
    const Visit visit(*this, stream.device);
    cudaEvent_t event = nullptr;
    Check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync),
          "make an event");
    const cudaError_t error = cudaEventRecord(event, HandleOf(stream));
    if (error != cudaSuccess) cudaEventDestroy(event);
    Check(error, "record an event");
    return {stream.device, event};
  }

  void Destroy(NativeEvent event) noexcept override {
    Quietly(event.device, [&] { return cudaEventDestroy(HandleOf(event)); });
  }

  bool HasFinished(NativeEvent event) override {
    const Visit visit(*this, event.device);
    const cudaError_t error = cudaEventQuery(HandleOf(event));
    if (Failed(error) && error == cudaErrorNotReady) return false;
    Check(error, "finish its work");
    return true;
  }

  void Synchronize(NativeEvent event) override {
    const Visit visit(*this, event.device);
    Check(cudaEventSynchronize(HandleOf(event)), "finish its work");
  }

  void Await(NativeStream stream, NativeEvent event) override {
    const Visit visit(*this, stream.device);
    Check(cudaStreamWaitEvent(HandleOf(stream), HandleOf(event), 0), "order two streams");
  }

  // Addresses are unified, so CUDA can tell where each is.
  void Copy(NativeStream stream, char* to, const char* from, size_t bytes) override {
    const Visit visit(*this, stream.device);
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, HandleOf(stream)), "copy");
  }

  void Launch(NativeStream stream, device::AnyJob job) override {
    const Visit visit(*this, stream.device);
    Check(LaunchKernel(HandleOf(stream), job), "launch a kernel");
  }

  void Multiply(NativeStream stream, const device::Product& product) override {
    const Visit visit(*this, stream.device);
    MultiplyWithBlas(stream, product);
  }

  // A handle always opens at the start of its allocation.
  device::SharedHandle Export(int device, char* memory) override {
    const Visit visit(*this, device);
    cudaIpcMemHandle_t handle{};
    Check(cudaIpcGetMemHandle(&handle, memory), "share memory");
    return std::bit_cast<device::SharedHandle>(handle);
  }

  std::span<char> Import(int device, const device::SharedHandle& handle) override {
    const Visit visit(*this, device);
    void* memory = nullptr;
    Check(cudaIpcOpenMemHandle(&memory, std::bit_cast<cudaIpcMemHandle_t>(handle),
                               cudaIpcMemLazyEnablePeerAccess),
          "map another process's memory");
    size_t size = 0;
    if (get_range_(nullptr, &size, reinterpret_cast<CUdeviceptr>(memory)) != CUDA_SUCCESS) {
      Failed(cudaIpcCloseMemHandle(memory));
      Throw(absl::InternalError("CUDA could not size another process's memory"));
    }
    return {static_cast<char*>(memory), size};
  }

  void Unimport(int device, char* memory) noexcept override {
    Quietly(device, [&] { return cudaIpcCloseMemHandle(memory); });
  }

 private:
  // Makes a device the thread's current one for a while. It puts back the thread's context rather
  // than its device, because choosing a device that the thread never had makes a context there.
  class Visit {
   public:
    Visit(const CudaDriver& driver, int device) : driver_(driver) {
      driver.get_context_(&outer_);
      Check(cudaSetDevice(device), "choose a device");
    }
    Visit(const Visit&) = delete;
    ~Visit() { driver_.set_context_(outer_); }

   private:
    const Use use_;
    const CudaDriver& driver_;
    CUcontext outer_ = nullptr;
  };

  // Without peer access a copy between two devices still works, but goes through the host.
  void Connect(int device) {
    const std::lock_guard lock(mutex_);
    if (opened_.contains(device)) return;
    for (const int other : opened_) {
      Quietly(device, [&] { return cudaDeviceEnablePeerAccess(other, 0); });
      Quietly(other, [&] { return cudaDeviceEnablePeerAccess(device, 0); });
    }
    opened_.insert(device);
  }

  // For a call whose failure changes nothing, such as a release on a device that is already lost.
  void Quietly(int device, auto release) noexcept {
    try {
      const Visit visit(*this, device);
      Failed(release());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  decltype(cuCtxGetCurrent)* const get_context_ =
      DriverFunction<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxSetCurrent)* const set_context_ =
      DriverFunction<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  decltype(cuMemGetAddressRange)* const get_range_ =
      DriverFunction<decltype(cuMemGetAddressRange)>("cuMemGetAddressRange");
  std::atomic<int> last_opened_{0};
  std::mutex mutex_;
  std::set<int> opened_;
};

}  // namespace

device::Installation OpenCuda() {
  try {
    // With no driver it fails, and leaves the count unwritten.
    int count = 0;
    Check(cudaGetDeviceCount(&count), "find one");
    if (count == 0) return {.why_none = "CUDA finds none"};
    // It runs before the handlers that CUDA has added by now.
    std::atexit(Use::EndAll);
    return {new CudaDriver, std::min(count, Device::kMaxCount)};
  } catch (const Error& error) {
    return {.why_none = error.message()};
  }
}

}  // namespace weft::cuda
