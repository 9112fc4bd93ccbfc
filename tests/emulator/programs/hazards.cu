// Races between streams, unwritten memory and leaks. `hazards NAME` has the bug, and `hazards NAME fixed` does not.
#include <string_view>

namespace {

struct padded {
  char tag;
  double value;
  short count;
  int low : 3, high : 5;
};

__global__ void fill(int* cells) { cells[threadIdx.x] = 1; }                                  // The fill.
__global__ void twice(const int* from, int* to) { to[threadIdx.x] = from[threadIdx.x] * 2; }  // The doubling.

__global__ void spread(const int* from, int* to) { to[(blockIdx.x * blockDim.x) + threadIdx.x] = from[threadIdx.x]; }

/// Large enough for the emulator to ask whether it runs alone.
void read_widely(const int* from, cudaStream_t stream) {
  int* to = nullptr;
  cudaMallocAsync(&to, 64 * 128 * sizeof(int), stream);
  spread<<<64, 128, 0, stream>>>(from, to);
  cudaFreeAsync(to, stream);
}

__global__ void read_halo(int* cells, bool fixed) {
  __shared__ int tile[33];
  tile[threadIdx.x] = 1;
  if (fixed && threadIdx.x == 0) tile[32] = 0;
  __syncthreads();
  cells[threadIdx.x] = tile[threadIdx.x + 1] + 1;
}

__global__ void read_stack(int* cells, unsigned count) {
  int own[32];
  for (unsigned index = 0; index < count; ++index) own[index] = cells[index];
  cells[32 + threadIdx.x] = own[threadIdx.x] + 1;
}

__device__ __noinline__ bool set_if_odd(int& value) {
  if (threadIdx.x % 2 != 0) value = 1;
  return threadIdx.x % 2 != 0;
}

template <bool Checks>
__global__ void choose(int* cells) {
  int value;
  const bool is_set = set_if_odd(value);
  cells[threadIdx.x] = is_set || !Checks ? value : -1;
}

__global__ void set_members(padded* to, bool all) {
  to->tag = 1;
  to->count = 2;
  to->high = 3;
  if (all) to->value = 3;
}

__global__ void copy_struct(const padded* from, padded* to) { *to = *from; }
__global__ void use_members(padded* own) { own->value += own->tag + own->count; }

struct scene {
  explicit scene(bool is_fixed) : fixed(is_fixed) {
    cudaMalloc(&cells, 512);  // The cells.
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreate(&event);
  }

  void order(cudaStream_t earlier, cudaStream_t later) const {
    cudaEventRecord(event, earlier);
    cudaStreamWaitEvent(later, event);
  }

  void order_if_fixed() const {
    if (fixed) order(first, second);
  }

  bool fixed;
  int* cells = nullptr;
  cudaStream_t first = nullptr, second = nullptr;
  cudaEvent_t event = nullptr;
};

/// The host waits for one side of the race while the other is queued.
void read_beside_write(std::string_view name, const scene& s) {
  cudaMemset(s.cells, 0, 512);
  cudaDeviceSynchronize();
  if (name == "after") fill<<<1, 32, 0, s.first>>>(s.cells);
  if (name == "after") s.order_if_fixed();
  read_widely(s.cells, name == "after" ? s.second : s.first);
  if (name == "before") s.order_if_fixed();
  if (name == "before") fill<<<1, 32, 0, s.second>>>(s.cells);
  cudaStreamSynchronize(s.first);
  cudaStreamSynchronize(s.second);
}

void use_streams(std::string_view name, const scene& s) {
  if (name.starts_with("wide_")) read_beside_write(name.substr(5), s);
  int* pinned = nullptr;
  cudaMallocHost(&pinned, 128);
  if (name == "graph") {
    cudaStreamBeginCapture(s.first, cudaStreamCaptureModeGlobal);
    s.order(s.first, s.second);
  }
  fill<<<1, 32, 0, s.first>>>(s.cells);
  if (name == "host_wait" && s.fixed) cudaStreamSynchronize(s.first);
  if (name == "event" || name == "graph" || name == "copy") s.order_if_fixed();
  if (name == "parts") cudaMemsetAsync(s.cells + (s.fixed ? 32 : 31), 0, 128, s.second);
  if (name == "copy") cudaMemcpyAsync(pinned, s.cells, 128, cudaMemcpyDefault, s.second);  // The download.
  if (name == "event" || name == "graph" || name == "host_wait") twice<<<1, 32, 0, s.second>>>(s.cells, s.cells + 32);
  if (name == "graph") {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    s.order(s.second, s.first);
    cudaStreamEndCapture(s.first, &graph);
    cudaGraphInstantiate(&replay, graph);
    cudaGraphLaunch(replay, s.first);
  }
  if (name == "free") {
    int* scratch = nullptr;
    cudaMallocAsync(&scratch, 128, s.first);
    s.order(s.first, s.second);
    fill<<<1, 32, 0, s.first>>>(scratch);
    s.order_if_fixed();
    cudaFreeAsync(scratch, s.second);  // The free.
  }
  if (name == "pinned") {
    *pinned = 1;
    cudaMemcpyAsync(s.cells, pinned, 128, cudaMemcpyDefault, s.first);  // The upload.
    if (s.fixed) cudaStreamSynchronize(s.first);
    *pinned = 2;
  }
  cudaDeviceSynchronize();
  cudaFreeHost(pinned);
}

void use_unwritten(std::string_view name, const scene& s) {
  auto* const structs = reinterpret_cast<padded*>(s.cells + 64);
  cudaMemset(s.cells, 0, s.fixed || name == "stack" ? 128 : 127);
  if (name == "device") twice<<<1, 32>>>(s.cells, s.cells + 32);
  if (name == "shared") read_halo<<<1, 32>>>(s.cells, s.fixed);
  if (name == "stack") read_stack<<<1, 32>>>(s.cells, s.fixed ? 32 : 31);
  if (name == "choice") (s.fixed ? choose<true> : choose<false>)<<<1, 32>>>(s.cells);
  if (name == "download") {
    int value = 0;
    cudaMemcpy(&value, s.cells + (s.fixed ? 0 : 32), sizeof value, cudaMemcpyDefault);
  }
  if (name == "member") {
    set_members<<<1, 1>>>(structs, s.fixed);
    copy_struct<<<1, 1>>>(structs, structs + 1);
    use_members<<<1, 1>>>(structs);
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view name = arguments[1];
  const scene s(count > 2);
  if (name == "exit") {
    fill<<<1, 32, 0, s.first>>>(s.cells);
    s.order_if_fixed();
    twice<<<1, 32, 0, s.second>>>(s.cells, s.cells + 32);
    return s.fixed ? cudaFreeAsync(s.cells, s.second) : 0;
  }
  name.starts_with("unwritten_") ? use_unwritten(name.substr(10), s) : use_streams(name, s);
  return name != "leak" || s.fixed ? cudaFree(s.cells) : 0;
}
