// Borrows a Python array as a nanobind argument: the DLPack handshake, and the stream ordering that DLPack omits.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <curail/interop/foreign_tensor.hpp>
#include <curail/memory/device_tensor.hpp>
#include <memory>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// The named module, if it is imported and `source` is an instance of its class `type`; otherwise None.
inline nanobind::object library_of(nanobind::handle source, const char* library, const char* type) {
  nanobind::object found = nanobind::module_::import_("sys").attr("modules").attr("get")(library);
  return nanobind::hasattr(found, type) && nanobind::isinstance(source, found.attr(type)) ? found : nanobind::none();
}

/// DLPack cannot order the producer's later work, or its reuse of the memory, after ours, so the call ends with a wait.
/// That wait cannot throw, so each checked launch until then waits too, to throw its own fault.
class borrowed_array {
 public:
  borrowed_array(nanobind::handle source, bool writes) {
    const int place = nanobind::cast<int>(nanobind::int_(source.attr("__dlpack_device__")()[0]));
    const nanobind::object torch = library_of(source, "torch", "Tensor");
    if (!torch.is_none() && place != foreign_tensor::host) look_at_torch_tensor(torch, source);
    const nanobind::object capsule = ask_for_capsule(source, place, writes);
    is_copy_ = is_marked_as_copy(capsule);
    nanobind::ndarray<> writable;
    is_read_only_ = !nanobind::try_cast(capsule, writable, false);
    array_ = is_read_only_ ? nanobind::cast<nanobind::ndarray<nanobind::ro>>(capsule, false)
                           : nanobind::ndarray<nanobind::ro>(writable);
    is_read_only_ |= writes && !library_of(source, "jax", "Array").is_none();  // JAX arrays are immutable.
    if (writes && !torch.is_none()) changed_tensor_ = nanobind::borrow(source);
    ++this_thread.python_arrays;
    if (torch_stream_ != nullptr) this_thread.python_stream = torch_stream_;
  }

  ~borrowed_array() {
    if (--this_thread.python_arrays == 0) this_thread.python_stream = nullptr;
  }

  borrowed_array(const borrowed_array&) = delete;
  borrowed_array& operator=(const borrowed_array&) = delete;

  [[nodiscard]] foreign_tensor describe() const noexcept {
    const nanobind::dlpack::dtype element = array_.dtype();
    return {const_cast<void*>(array_.data()),
            array_.device_type(),
            array_.device_id(),
            {element.code, element.bits, element.lanes},
            static_cast<std::int64_t>(array_.ndim()),
            array_.shape_ptr(),
            array_.stride_ptr(),
            is_read_only_,
            is_copy_};
  }

  /// For a view that has been accepted. Work on it will follow the producer's, and autograd hears of a change.
  template <class View>
  [[nodiscard]] View accept(const View& view) {
    if (changed_tensor_.is_valid() && !nanobind::cast<bool>(changed_tensor_.attr("is_inference")())) {
      nanobind::module_::import_("torch.autograd.graph").attr("increment_version")(changed_tensor_);
    }
    tag_ = view.curail_tag();
    bytes_ = area_of(view);
    access_list produced;
    produced.add(tag_, bytes_, true, false, {});
    ordered_call(torch_stream_, produced, ordered_call::copy, "borrowing an array", {}).finish();
    return torch_stream_ != nullptr ? with_framework_tag(view, false) : view;
  }

  static void give_back(void* borrowed) noexcept {
    const std::unique_ptr<borrowed_array> owned(static_cast<borrowed_array*>(borrowed));
    if (owned->is_captured_) return;
    const nanobind::gil_scoped_release others_may_run;
    expect_in_destructor(cudaStreamSynchronize(cudaStreamLegacy), "waiting for the work on a Python array");
    wait_before_release(owned->tag_, owned->bytes_);
  }

 private:
  void look_at_torch_tensor(nanobind::handle torch, nanobind::handle source) {
    if (nanobind::cast<bool>(source.attr("is_neg")()) || nanobind::cast<bool>(source.attr("is_conj")())) {
      refuse_tensor("is negated or conjugated lazily", "its stored values; call resolve_neg or resolve_conj", {});
    }
    const auto handle = nanobind::cast<std::uintptr_t>(torch.attr("cuda").attr("current_stream")().attr("cuda_stream"));
    torch_stream_ = native(reinterpret_cast<cudaStream_t>(handle));  // NOLINT(performance-no-int-to-ptr)
    is_captured_ = is_capturing(torch_stream_, {});
  }

  /// Asks the producer to order its work before the default stream, which raw launches use, except during capture.
  [[nodiscard]] nanobind::object ask_for_capsule(nanobind::handle source, int place, bool writes) const {
    constexpr int legacy_default_stream = 1, no_ordering = -1;
    nanobind::dict options;
    options["stream"] = nanobind::none();
    if (place == foreign_tensor::cuda || place == foreign_tensor::managed)
      options["stream"] = is_captured_ ? no_ordering : legacy_default_stream;
    options["max_version"] = nanobind::make_tuple(1, 1);
    if (writes) options["copy"] = false;
    while (true) {
      try {
        return source.attr("__dlpack__")(**options);
      } catch (const nanobind::python_error& failure) {  // The protocol's way to find an older producer.
        if (!failure.matches(PyExc_TypeError) || options.size() == 1) throw;
        options.attr("popitem")();
      }
    }
  }

  /// Reads DLPACK_FLAG_BITMASK_IS_COPIED, which nanobind does not pass on.
  static bool is_marked_as_copy(nanobind::handle capsule) noexcept {
    struct versioned_head {
      std::uint32_t major, minor;
      void* context;
      void* deleter;
      std::uint64_t flags;
    };
    constexpr const char* name = "dltensor_versioned";
    constexpr std::uint64_t is_copied = 2;
    return PyCapsule_IsValid(capsule.ptr(), name) != 0 &&
           (static_cast<const versioned_head*>(PyCapsule_GetPointer(capsule.ptr(), name))->flags & is_copied) != 0;
  }

  cudaStream_t torch_stream_ = nullptr;  ///< Null unless the array is a tensor of PyTorch's.
  bool is_captured_ = false;
  bool is_read_only_ = false;
  bool is_copy_ = false;
  view_tag tag_;
  area bytes_;
  nanobind::object changed_tensor_;
  nanobind::ndarray<nanobind::ro> array_;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
