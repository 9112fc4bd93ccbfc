// PTX that is loaded at run time. A module is a library, and a function is a kernel. Options for the JIT compiler are
// ignored, since there is none.
#include <string_view>

#include "api/toolkit/driver.hpp"

namespace curail::tools::api {
namespace {

void* load(const void* code) {
  demand(code != nullptr);
  const auto* const text = static_cast<const char*>(code);
  demand_modelled(std::string_view(text).find(".version") != std::string_view::npos,
                  "machine code or a fat binary; give it PTX");
  return machine().kernels->load_library(text);
}

void* kernel_in(const void* library, const char* name) {
  return const_cast<void*>(machine().kernels->kernel_in(library, &output(name)));
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

CUresult cuLibraryLoadData(CUlibrary* library, const void* code, CUjit_option* /*options*/, void** /*values*/,
                           unsigned /*count*/, CUlibraryOption* /*own_options*/, void** /*own_values*/,
                           unsigned /*own_count*/) {
  return call_driver(__func__, [=] { output_handle(library, [=] { return load(code); }); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* code) {
  return call_driver(__func__, [=] { output_handle(module, [=] { return load(code); }); });
}

CUresult cuLibraryUnload(CUlibrary library) {
  return call_driver<call_kind::release>(__func__, [=] { machine().kernels->unload_library(library); });
}

CUresult cuModuleUnload(CUmodule module) {
  return call_driver<call_kind::release>(__func__, [=] { machine().kernels->unload_library(module); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return call_driver(__func__, [=] { output_handle(kernel, [=] { return kernel_in(library, name); }); });
}

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule module, const char* name) {
  return call_driver(__func__, [=] { output_handle(kernel, [=] { return kernel_in(module, name); }); });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUlibrary library, const char* name) {
  return call_driver(__func__, [=] {
    demand(address != nullptr || bytes != nullptr);
    const allocation& found = variable_at(machine().kernels->variable_in(library, &output(name)));
    if (address != nullptr) *address = address_of(found.data);
    if (bytes != nullptr) *bytes = found.bytes;
  });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* code, unsigned /*count*/, CUjit_option* /*options*/,
                            void** /*values*/) {
  return ::cuModuleLoadData(module, code);
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUmodule module, const char* name) {
  return ::cuLibraryGetGlobal(address, bytes, reinterpret_cast<CUlibrary>(module), name);
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return call_driver(__func__, [=] { output(module) = reinterpret_cast<CUmodule>(library); });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return call_driver(__func__, [=] { output(function) = reinterpret_cast<CUfunction>(kernel); });
}
