// What nvcc's generated host code calls, as the toolkit's include/crt declares it.
#include <cuda_runtime_api.h>
#include <fatbinary_section.h>

#include <filesystem>

#include "emulate/front/registry.hpp"

namespace curail::tools::emulate {
namespace {

registration& registration_for(void** handle) noexcept { return *reinterpret_cast<registration*>(handle); }

/// The absolute path of the file mapped at this address, which stays valid if the working directory changes.
std::string path_of(const void* address) {
  const char* const name = file_holding(device::address_of(address)).path;
  std::error_code error;
  const std::filesystem::path path = std::filesystem::canonical(name, error);
  return error ? name : path.string();
}

struct configuration {
  dim3 grid, block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

/// A stack of <<<...>>> configurations, since evaluating a launch's arguments may launch a kernel too.
constinit thread_local std::array<configuration, 32> configurations;
constinit thread_local std::size_t configured = 0;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  const auto& header = *static_cast<const __fatBinC_Wrapper_t*>(wrapper);
  registration added{path_of(wrapper), header.data, header.version == FATBINC_LINK_VERSION};
  const device::machine_lock lock;
  return reinterpret_cast<void**>(&registry::instance().add(std::move(added)));
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

void __cudaUnregisterFatBinary(void** handle) {
  const device::machine_lock lock;
  registry::instance().remove(registration_for(handle));
}

void __cudaRegisterFunction(void** handle, const char* host_function, char* /*device_function*/, const char* name,
                            int /*thread_limit*/, uint3* /*thread*/, uint3* /*block*/, dim3* /*block_sides*/,
                            dim3* /*grid_sides*/, int* /*warp_size*/) {
  const device::machine_lock lock;
  registration_for(handle).kernels.emplace_back(name);
  registry::instance().kernels.emplace(host_function, registered_name{&registration_for(handle), name});
}

void __cudaRegisterVar(void** handle, char* host_variable, char* /*device_address*/, const char* name,
                       int /*is_extern*/, std::size_t /*bytes*/, int /*is_constant*/, int /*is_global*/) {
  const device::machine_lock lock;
  registration_for(handle).variables.emplace_back(name);
  registry::instance().variables.emplace(host_variable, registered_name{&registration_for(handle), name});
}

void __cudaRegisterManagedVar(void** handle, void** host_pointer, char* /*device_address*/, const char* name,
                              int /*is_extern*/, std::size_t /*bytes*/, int /*is_constant*/, int /*is_global*/) {
  const device::machine_lock lock;
  registration_for(handle).variables.emplace_back(name);
  registration_for(handle).managed_pointers.emplace_back(host_pointer, name);
}

/// Comes before the host's first use of a managed variable.
char __cudaInitModule(void** handle) {
  const device::machine_lock lock;
  registration& owner = registration_for(handle);
  for (const auto& [pointer, name] : owner.managed_pointers)
    *pointer = registry::instance().variable({&owner, name}, 0).storage;
  return 1;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream) {
  configurations[configured++ % configurations.size()] = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes, void* stream) {
  if (configured == 0) return cudaErrorMissingConfiguration;
  const configuration& last = configurations[--configured % configurations.size()];
  *grid = last.grid;
  *block = last.block;
  *shared_bytes = last.shared_bytes;
  *static_cast<cudaStream_t*>(stream) = last.stream;
  return cudaSuccess;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace curail::tools::emulate
