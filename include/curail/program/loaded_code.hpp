// Compiled source, loaded into the driver.
#pragma once

#include <cuda.h>

#include <curail/program/compiler.hpp>
#include <curail/runtime/waits.hpp>

#if CURAIL_DETAIL_CHECKED
#include <curail/checked/checked_file.hpp>
#endif

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct library_calls {
  static const library_calls& get() {
    static const library_calls found;
    return found;
  }

  decltype(&cuLibraryLoadData) load = driver_entry{"cuLibraryLoadData"};
  decltype(&cuLibraryUnload) unload = driver_entry{"cuLibraryUnload"};
  decltype(&cuLibraryGetKernel) kernel = driver_entry{"cuLibraryGetKernel"};
  decltype(&cuLibraryGetGlobal) variable = driver_entry{"cuLibraryGetGlobal"};
};

inline namespace CURAIL_DETAIL_MODE {

/// The destructor waits for the device that was current when it was loaded.
class loaded_code {
 public:
  loaded_code(compiled_source code, source_location where) : loaded_code(std::move(code), current_device(where)) {
    const relaxed_capture_mode relaxed;
    const std::string& image = code_.cubin.empty() ? code_.ptx : code_.cubin;
    expect(driver_.load(&library_, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0), "loading a program", where);
#if CURAIL_DETAIL_CHECKED
    for (const std::string& name : code_.variables()) {
      if (name.find("this_files_channel") != std::string::npos) channel_name_ = name;
    }
    if (!channel_name_.empty()) listing_ = std::make_shared<checked_file>(write_channel, this);
#endif
  }

  ~loaded_code() {
    listing_.reset();
    if (library_ == nullptr) return;
    release_on(device_, "waiting to unload a program", wait_by_freeing);
    release_on(device_, "unloading a program", [this] { return static_cast<cudaError_t>(driver_.unload(library_)); });
  }

  loaded_code(const loaded_code&) = delete;
  loaded_code& operator=(const loaded_code&) = delete;

  [[nodiscard]] bool has_kernel(const std::string& lowered_name) const {
    return code_.ptx.find(".entry " + lowered_name + '(') != std::string::npos;
  }

  [[nodiscard]] CUkernel kernel(const std::string& lowered_name, source_location where) const {
    const relaxed_capture_mode relaxed;
    CUkernel found = nullptr;
    expect(driver_.kernel(&found, library_, lowered_name.c_str()), "loading a kernel", where);
    // A launch of another module's kernel does not look for __cluster_dims__.
    if (code_.ptx.find(".reqnctapercluster") != std::string::npos) {
      sparing_last_error([&] {
        static_cast<void>(succeeded(
            cudaFuncSetAttribute(static_cast<const void*>(found), cudaFuncAttributeNonPortableClusterSizeAllowed, 1)));
      });
    }
    return found;
  }

 private:
  loaded_code(compiled_source code, int device) : code_(std::move(code)), device_(device) {}

#if CURAIL_DETAIL_CHECKED
  static cudaError_t write_channel(void* module, const fault_channel& channel, cudaStream_t stream) {
    const auto& self = *static_cast<const loaded_code*>(module);
    CUdeviceptr address = 0;
    const CUresult status = self.driver_.variable(&address, nullptr, self.library_, self.channel_name_.c_str());
    if (status != CUDA_SUCCESS) return static_cast<cudaError_t>(status);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return cudaMemcpyAsync(reinterpret_cast<void*>(address), &channel, sizeof channel, cudaMemcpyHostToDevice, stream);
  }
#endif

  const library_calls& driver_ = library_calls::get();
  compiled_source code_;
  int device_;
  CUlibrary library_ = nullptr;
  std::string channel_name_;
  std::shared_ptr<const void> listing_;  ///< In checked mode, its entry among the checked files.
};

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
