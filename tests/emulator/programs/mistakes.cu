// `mistakes BUG ENDING` has the bug, ignores every status, and ends in the named way.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

__device__ int variable;

__global__ void collide(int* cells) { *cells = static_cast<int>(threadIdx.x); }
__global__ void insist([[maybe_unused]] int value) { assert(value == 1); }
__global__ void give_up() { __trap(); }
__global__ void idle() {}
__global__ void print_size() { printf("%zu\n", sizeof(int)); }
__global__ void print_rounded() { printf("%.*f\n", 2, 0.5); }

#define EIGHT(each) each, each, each, each, each, each, each, each
__global__ void print_many() {
  printf("%d%d%d%d%d%d%d%d %d%d%d%d%d%d%d%d %d%d%d%d%d%d%d%d %d%d%d%d%d%d%d%d %d\n", EIGHT(1), EIGHT(2), EIGHT(3),
         EIGHT(4), 5);
}

// The first thread reads before the array, and the last past it. Both drop what they got.
__global__ void shift(const int* from, int* to) {
  const volatile int before = from[static_cast<int>(threadIdx.x) - 1];
  const int4 after = *reinterpret_cast<const int4*>(from + (threadIdx.x / 4 * 4));
  to[threadIdx.x] = (threadIdx.x == 0 ? 0 : before) + after.x + (threadIdx.x < 28 ? after.w : 0);
}

__global__ void write_wildly(int* wild, int* cells) {
  *wild = 1;
  *cells = 1;
}

__global__ void copy_cell(const int* from, int* to) { *to = *from; }

__global__ void await(const volatile int* flag, volatile int* next) {
  while (*flag == 0) __nanosleep(100);
  *next = 1;
}

void misuse_calls(std::string_view bug, int* cells) {
  int host[65]{};
  if (bug == "block") idle<<<1, 1025>>>();
  if (bug == "grid") idle<<<0, 1>>>();
  if (bug == "shared") idle<<<1, 1, 50'000>>>();
  if (bug == "long_copy") cudaMemcpy(cells, host, sizeof host, cudaMemcpyHostToDevice);
  if (bug == "copy_past") cudaMemcpy(host, cells + 64, 4, cudaMemcpyDefault);
  if (bug == "long_fill") cudaMemset(cells + 1, 0, 256);
  if (bug == "long_symbol") cudaMemcpyToSymbol(variable, host, 8);
  if (bug.ends_with("_freed")) cudaFree(cells);
  if (bug == "copy_freed") cudaMemcpy(host, cells, 4, cudaMemcpyDeviceToHost);
  if (bug == "free_freed") cudaFree(cells);
  if (void* memory = nullptr; bug == "probes") {
    cudaMalloc(&memory, std::size_t{1} << 50);
    idle<<<1, 1>>>();
    cudaStreamQuery(nullptr);
    cudaSetDevice(9);
    cudaHostUnregister(host);
    cudaEventDestroy(nullptr);
    cudaDeviceReset();
    cudaFree(cells);
  }
  if (cudaStream_t stream = nullptr; bug.ends_with("capture")) {
    cudaGraph_t graph = nullptr;
    cudaStreamCreateWithFlags(&stream, bug == "capture" ? cudaStreamNonBlocking : cudaStreamDefault);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    idle<<<1, 1>>>();
    cudaStreamEndCapture(stream, &graph);
  }
}

void overrun(std::string_view bug) {
  int host[30], *from = nullptr, *to = nullptr, wrong = 0;
  for (int& each : host) each = 1;
  cudaMalloc(&from, sizeof host);
  cudaMalloc(&to, sizeof host);
  cudaMemcpy(from, host, sizeof host, cudaMemcpyDefault);
  bug == "halo" ? shift<<<1, 30>>>(from, to) : write_wildly<<<1, 1>>>(nullptr, to);
  copy_cell<<<1, 1>>>(to, from);
  cudaMemcpy(host, to, sizeof host, cudaMemcpyDefault);
  for (int i = 0; i < 30; ++i) wrong += host[i] != (i == 0 || i >= 28 ? 2 : 3) ? 1 : 0;
  std::printf("%d wrong\n", wrong);
}

/// Two kernels are running by the time that a copy releases the first, which releases the second.
void release_late(int* cells) {
  cudaStream_t streams[3];
  for (cudaStream_t& each : streams) cudaStreamCreate(&each);
  await<<<1, 1, 0, streams[0]>>>(cells + 1, cells + 2);
  await<<<1, 1, 0, streams[1]>>>(cells, cells + 1);
  usleep(600'000);
  cudaMemsetAsync(cells, 1, 4, streams[2]);
  std::printf("released: %s\n", cudaGetErrorName(cudaStreamSynchronize(streams[0])));
}

void end(std::string_view ending) {
  if (ending == "_exit") _exit(0);
  if (ending == "quick_exit") std::quick_exit(0);
  if (ending == "exec") execlp("true", "true", nullptr);
  if (ending == "kill") static_cast<void>(std::raise(SIGKILL));
  if (ending == "pthread_exit") pthread_exit(nullptr);
  if (ending == "kill_run") kill(getppid(), SIGKILL);
  if (ending == "stop_run") kill(getppid(), SIGTERM);
  if (ending.ends_with("_run")) pause();
  if (void* memory = nullptr; ending == "fork" && fork() == 0) std::puts(cudaGetErrorName(cudaMalloc(&memory, 4)));
  wait(nullptr);
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view bug = arguments[1];
  int* cells = nullptr;
  cudaMalloc(&cells, 256);
  cudaMemset(cells, 0, 256);
  idle<<<8, 1>>>();
  for (int round = 0; bug == "race" && round < 3; ++round) collide<<<1, 2>>>(cells);
  if (bug == "assert") insist<<<1, 1>>>(2);
  if (bug == "trap") give_up<<<1, 1>>>();
  if (bug == "size") print_size<<<1, 1>>>();
  if (bug == "precision") print_rounded<<<1, 1>>>();
  if (bug == "many") print_many<<<1, 1>>>();
  if (bug == "halo" || bug == "wild") overrun(bug);
  if (bug == "polling") release_late(cells);
  misuse_calls(bug, cells);
  if (count == 2) return 0;
  cudaDeviceSynchronize();
  end(arguments[2]);
}
