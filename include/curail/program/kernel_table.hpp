// The kernels that have been asked of one source. NVRTC must be told of a template's instance before it compiles, so
// asking for one compiles the source again.
#pragma once

#include <atomic>
#include <curail/program/loaded_code.hpp>
#include <curail/program/signature.hpp>
#include <map>
#include <mutex>
#include <typeinfo>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// A kernel's parameters as text, and their sizes.
struct kernel_signature {
  template <class Kernel>
  static kernel_signature of(Kernel* kernel) {
    return kernel_signature(typeid(decltype(detail::signature_of(kernel))).name());
  }

  static std::string expression_for(const std::string& kernel) {
    return "curail_spelling<decltype(::curail::detail::signature_of(" + kernel + "))>";
  }

  explicit kernel_signature(const char* mangled) {
    const std::string name = portable_name(mangled);
    const std::size_t first = name.find("(*)") + 3, end = name.rfind(", curail_sizes<");
    types = "void" + name.substr(first, end - first);
    for (std::size_t at = end; (at = name.find_first_of("0123456789", at)) != std::string::npos;
         at = name.find('u', at))
      sizes.push_back(std::strtoul(&name[at], nullptr, 10));
  }

  /// Throws usage_error unless this, the kernel's own, is what was declared.
  void require(const kernel_signature& declared, const std::string& kernel, source_location where) const {
    if (types != declared.types)
      refuse(text("the kernel %.300s is %.700s, and was declared as %.700s", kernel.c_str(), types.c_str(),
                  declared.types.c_str()),
             where);
    for (std::size_t at = 0, count = sizes.size() / 2; at < sizes.size(); ++at) {
      if (sizes[at] == declared.sizes[at] || sizes[at] == 0 || declared.sizes[at] == 0) continue;
      refuse(text("in the kernel %.300s, %.700s, %sparameter %zu has %zu bytes, and here %zu; define the type alike in "
                  "both places",
                  kernel.c_str(), types.c_str(), at < count ? "" : "an element of ", (at % count) + 1, sizes[at],
                  declared.sizes[at]),
             where);
    }
  }

  std::string types;
  std::vector<std::size_t> sizes;
};

inline namespace CURAIL_DETAIL_MODE {

class kernel_table {
 public:
  struct entry {
    entry(kernel_signature own, std::string lowered) : signature(std::move(own)), lowered_name(std::move(lowered)) {}

    kernel_signature signature;
    std::string lowered_name;
    std::atomic<CUkernel> handle = nullptr;
  };

  kernel_table(std::string_view source, std::vector<std::string> options, source_location where)
      : compiler_(source, with_switches(std::move(options)), where) {
    static_cast<void>(compiler_.compile({}, "compiling a program", where));
  }

  const entry& find(const std::string& name, const kernel_signature& declared, source_location where) {
    const std::lock_guard held(mutex_);
    if (const auto known = entries_.find(name); known != entries_.end()) {
      known->second.signature.require(declared, name, where);
      return known->second;
    }
    const std::string action =
        "finding the kernel " + name + ", with its template arguments or a cast if it is overloaded,";
    compiled_source code = compiler_.compile({name, kernel_signature::expression_for(name)}, action, where);
    kernel_signature own(code.lowered_names[1].c_str());
    own.require(declared, name, where);
    std::string lowered = code.lowered_names[0];
    if (loaded_.empty() || !loaded_.back()->has_kernel(lowered)) {
      if (!entries_.empty() && code.has_own_variables()) {
        reload_with(name, where);
      } else {
        loaded_.push_back(std::make_unique<loaded_code>(std::move(code), where));
      }
    }
    CUkernel handle = loaded_.back()->kernel(lowered, where);
    entry& added = entries_.try_emplace(name, std::move(own), std::move(lowered)).first->second;
    added.handle = handle;
    return added;
  }

  /// From now on the loaded code may be running, and its variables may have changed.
  CUkernel use(const entry& kernel) noexcept {
    if (!is_used_) {
      const std::lock_guard held(mutex_);
      is_used_ = true;
    }
    return kernel.handle;
  }

 private:
  static std::vector<std::string> with_switches(std::vector<std::string> options) {
    if (is_checked) options.emplace_back("-DCURAIL_DETAIL_WANTS_CHECKS");
    if (CURAIL_DETAIL_TRAPS) options.emplace_back("-DCURAIL_DETAIL_WANTS_TRAPS");
    return options;
  }

  /// Each compilation has its own copy of the variables, so kernels that share some must come from one.
  void reload_with(const std::string& name, source_location where) {
    if (is_used_) {
      refuse(
          text("the kernel %.900s would not share the program's __device__ variables with those that have been used; "
               "ask for every template kernel first, instantiate it in the source, or make read-only tables "
               "__constant__",
               name.c_str()),
          where);
    }
    std::vector<std::string> names{name};
    for (const auto& [known, each] : entries_) names.push_back(known);
    loaded_.push_back(
        std::make_unique<loaded_code>(compiler_.compile(names, "finding the kernel " + name, where), where));
    for (auto& [known, each] : entries_) each.handle = loaded_.back()->kernel(each.lowered_name, where);
    loaded_.erase(loaded_.begin(), loaded_.end() - 1);
  }

  source_compiler compiler_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<loaded_code>> loaded_;
  std::map<std::string, entry> entries_;
  std::atomic<bool> is_used_ = false;
};

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
