// Compiles one source with NVRTC, for one device.
#pragma once

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <curail/core/type_name.hpp>
#include <curail/program/embedded.hpp>
#include <curail/runtime/current_device.hpp>
#include <string>
#include <string_view>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct compiled_source {
  /// The names of the variables in global memory that the code uses, without the compiler's constants.
  [[nodiscard]] std::vector<std::string> variables() const {
    std::vector<std::string> all;
    for (const std::string_view start : {"\n.global ", "\n.visible .global ", "\n.weak .global "}) {
      for (std::size_t at = 0; (at = ptx.find(start, at + 1)) != std::string::npos;) {
        const std::size_t end = ptx.find_last_not_of(' ', ptx.find_first_of("[=;", at) - 1) + 1,
                          first = ptx.rfind(' ', end - 1) + 1;
        const std::string name = ptx.substr(first, end - first);
        if (name[0] != '$' && !name.starts_with("__") && ptx.find(name, end) != std::string::npos) all.push_back(name);
      }
    }
    return all;
  }

  [[nodiscard]] bool has_own_variables() const {
    const auto is_librarys = [](const std::string& scope) {
      return scope.starts_with("6curail") || scope.starts_with("4cuda");
    };
    const std::vector<std::string> all = variables();
    return std::any_of(all.begin(), all.end(), [&](const std::string& name) {
      return !name.starts_with("_Z") || !is_librarys(name.substr(name.find_first_not_of("_ZNKL")));
    });
  }

  std::string ptx;
  std::string cubin;  ///< Empty unless the driver is too old to read the PTX, or an option is for the assembler.
  std::vector<std::string> lowered_names;
};

class source_compiler {
 public:
  /// For the current device. The caller's options come last, and may name another architecture.
  source_compiler(std::string_view source, const std::vector<std::string>& options, source_location where)
      : source_(source), options_{"-std=c++20", "-default-device", "-lineinfo", "--pre-include=curail/prelude.hpp"} {
    if (const std::size_t zero = source.find('\0'); zero != std::string_view::npos)
      refuse(text("a program's source has a zero at byte %zu of %zu", zero, source.size()), where);
    int major = 0, minor = 0, driver = 0;
    nvrtcVersion(&major, &minor);
    expect(cudaDriverGetVersion(&driver), "finding the driver's version", where);
    const int version = (major * 1000) + (minor * 10);
    if (version >= 12090) options_.emplace_back("-no-cache");  // The cache would initialise the driver directly.
    const auto is_given = [&](std::string_view brief, std::string_view full) {
      return std::any_of(options.begin(), options.end(),
                         [=](const std::string& each) { return each.starts_with(brief) || each.starts_with(full); });
    };
    needs_cubin_ =
        driver < version || is_given("-maxrregcount", "--maxrregcount") || is_given("-Xptxas", "--ptxas-options");
    if (is_given("-std", "--std")) options_.erase(options_.begin());
    if (!is_given("-arch", "--gpu-architecture")) options_.push_back(architecture_option(where));
    options_.insert(options_.end(), options.begin(), options.end());
    for (const std::string& folder : {toolkit_headers(), std::string("/usr/local/cuda/include")}) {
      options_.push_back("-I" + folder);
      options_.push_back("-I" + folder + "/cccl");
    }
  }

  /// Throws usage_error, with NVRTC's log, if the source or one of the name expressions does not compile.
  [[nodiscard]] CURAIL_DETAIL_LOCAL compiled_source compile(const std::vector<std::string>& names,
                                                            const std::string& action, source_location where) const {
    const embedded_headers headers;
    nvrtcProgram unit = nullptr;
    const auto require = [&](nvrtcResult status) {
      if (status == NVRTC_SUCCESS) return;
      const std::string log = unit != nullptr ? read(unit, nvrtcGetProgramLogSize, nvrtcGetProgramLog) : "";
      const text problem("%.900s failed: %s", action.c_str(), nvrtcGetErrorString(status));
      throw usage_error((std::string(sentence(problem, where).c_str()) + '\n' + log).c_str(), where);
    };
    require(nvrtcCreateProgram(&unit, source_.c_str(), "program.cu", static_cast<int>(headers.names.size()),
                               headers.texts.data(), headers.names.data()));
    const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&unit, nvrtcDestroyProgram);
    for (const std::string& name : names) require(nvrtcAddNameExpression(unit, name.c_str()));
    std::vector<const char*> options(options_.size());
    std::transform(options_.begin(), options_.end(), options.begin(),
                   [](const std::string& each) { return each.c_str(); });
    require(nvrtcCompileProgram(unit, static_cast<int>(options.size()), options.data()));

    compiled_source made{
        read(unit, nvrtcGetPTXSize, nvrtcGetPTX), needs_cubin_ ? read(unit, nvrtcGetCUBINSize, nvrtcGetCUBIN) : "", {}};
    for (const std::string& name : names) {
      const char* lowered = nullptr;
      require(nvrtcGetLoweredName(unit, name.c_str(), &lowered));
      made.lowered_names.emplace_back(lowered);
    }
    return made;
  }

 private:
  static std::string read(nvrtcProgram unit, nvrtcResult (*size)(nvrtcProgram, std::size_t*),
                          nvrtcResult (*get)(nvrtcProgram, char*)) {
    std::size_t bytes = 0;
    size(unit, &bytes);
    std::string contents(bytes, '\0');
    if (bytes != 0) get(unit, contents.data());
    return contents;
  }

  /// The device's own architecture, with its special features. For a device that NVRTC does not know, the newest PTX.
  static std::string architecture_option(source_location where) {
    const int device = current_device(where);
    const int own = (10 * device_attribute(cudaDevAttrComputeCapabilityMajor, device, where)) +
                    device_attribute(cudaDevAttrComputeCapabilityMinor, device, where);
    int count = 0;
    nvrtcGetNumSupportedArchs(&count);
    std::vector<int> known(static_cast<std::size_t>(count));
    nvrtcGetSupportedArchs(known.data());
    const auto above = std::upper_bound(known.begin(), known.end(), own);
    if (above != known.begin() && above[-1] != own) return "-arch=compute_" + std::to_string(above[-1]);
    return "-arch=sm_" + std::to_string(own) + (own >= 90 ? "a" : "");
  }

  /// A toolkit keeps its headers beside the folder that holds NVRTC.
  static std::string toolkit_headers() {
    Dl_info library{};
    const std::string path = dladdr(nvrtcGetErrorString(NVRTC_SUCCESS), &library) != 0 ? library.dli_fname : "";
    return path.substr(0, path.rfind('/') + 1) + "../include";
  }

  std::string source_;
  std::vector<std::string> options_;
  bool needs_cubin_ = false;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
