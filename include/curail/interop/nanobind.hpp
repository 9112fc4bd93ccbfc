// Lets a function bound with nanobind take any Python array that speaks DLPack as a tensor_view, and return a
// device_tensor that PyTorch, CuPy or JAX adopts with its from_dlpack. Neither copies. The function's work, on
// any stream, runs after the producer's and before the consumer's.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstddef>
#include <cstdint>
#include <curail/interop/borrowed_array.hpp>
#include <curail/memory/device_tensor.hpp>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// A device_tensor of any type, as Python holds it. Each library that adopts it keeps it alive.
struct python_tensor {
  static void bind() {
    namespace nb = nanobind;
    if (nb::type<python_tensor>().is_valid()) return;
    const nb::object scope = nb::module_::import_("types").attr("ModuleType")("curail");
    nb::class_<python_tensor>(scope, "Tensor", "A dense tensor on a CUDA device. Give it to a library's from_dlpack.")
        .def_prop_ro("shape", &python_tensor::shape)
        .def("__dlpack_device__",
             [](const python_tensor& self) { return nb::make_tuple(int{foreign_tensor::cuda}, self.device); })
        .def("__dlpack__", &python_tensor::share, nb::kw_only(), nb::arg("stream") = nb::none(),
             nb::arg("max_version") = nb::none(), nb::arg("dl_device") = nb::none(), nb::arg("copy") = nb::none(),
             nb::rv_policy::reference);
  }

  [[nodiscard]] nanobind::tuple shape() const {
    nanobind::list lengths;
    for (const std::size_t length : sides) lengths.append(length);
    return nanobind::tuple(lengths);
  }

  /// In the protocol, None and 1 are the legacy default stream, 2 is the per-thread one, and -1 asks for no ordering.
  [[nodiscard]] nanobind::ndarray<> share(nanobind::handle stream, nanobind::handle /*max_version*/,
                                          nanobind::handle place, nanobind::handle copy) const {
    if (copy.is(Py_True) ||
        (!place.is_none() && !place.equal(nanobind::make_tuple(int{foreign_tensor::cuda}, device)))) {
      throw nanobind::buffer_error(
          text("curail: a tensor is shared on its own CUDA device %d, and never copied", device).c_str());
    }
    const std::intptr_t consumer = stream.is_none() ? 1 : nanobind::cast<std::intptr_t>(stream);
    if (consumer < -1) refuse(text("%td is no stream; DLPack has -1 and up", consumer), {});
    if (consumer != -1) {
      const device_scope scope(device, {});
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the protocol passes a stream as an integer.
      const stream_ref stream_of_consumer(reinterpret_cast<cudaStream_t>(consumer));
      if (consumer > 1) stream_of_consumer.wait(stream_ref(cudaStreamLegacy), {});
      access_list all;
      if (data != nullptr) static_cast<void>(all.try_add(tag, area::everything(), access_mode::release));
      ordered_call(stream_of_consumer, all, ordered_call::release, "sharing a tensor", {}).dismiss();
    }
    return {data,
            sides.size(),
            sides.data(),
            nanobind::find(this),
            nullptr,
            {element.code, element.bits, element.lanes},
            foreign_tensor::cuda,
            device};
  }

  void* data;
  view_tag tag;
  int device;
  element_code element;
  std::vector<std::size_t> sides;
  std::shared_ptr<void> owner;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail

namespace nanobind::detail {

/// A mismatch raises an exception that says what was found and what was wanted. Among overloads by element type or
/// rank, mark the argument noconvert(), and a mismatch moves on to the next.
template <class T, int Rank, class Layout, class Offset>
struct type_caster<curail::tensor_view<T, Rank, Layout, Offset>> {
  using Value = curail::tensor_view<T, Rank, Layout, Offset>;
  static constexpr auto Name = const_name("object");
  template <class>
  using Cast = Value;

  bool from_python(handle source, std::uint32_t flags, cleanup_list* cleanup) noexcept {
    using curail::detail::borrowed_array;
    if (!hasattr(source, "__dlpack__")) return false;
    try {
      auto borrowed = std::make_unique<borrowed_array>(source, !std::is_const_v<T>);
      view_ = borrowed->accept(Value(curail::detail::view_of<T, Rank>(borrowed->describe(), {}), {}));
      capsule keeper(borrowed.release(), borrowed_array::give_back);
      if (cleanup != nullptr) cleanup->append(keeper.release().ptr());
    } catch (...) {  // This function may not throw, but the conversion may.
      failure_ = std::current_exception();
    }
    return !failure_ || (flags & static_cast<std::uint32_t>(cast_flags::convert)) != 0;
  }

  template <class>
  [[nodiscard]] bool can_cast() const noexcept {
    return !failure_;
  }

  explicit operator Value() const {
    if (failure_) std::rethrow_exception(failure_);
    return view_;
  }

  static handle from_cpp(const Value& /*view*/, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    static_assert(curail::detail::never<T>,
                  "curail: a tensor_view owns nothing, so Python cannot keep it; return a device_tensor");
    return {};
  }

 private:
  Value view_;
  std::exception_ptr failure_;
};

/// Moves the tensor into a Python object that has `shape`, `__dlpack__` and `__dlpack_device__`.
template <class T, int Rank>
struct type_caster<curail::device_tensor<T, Rank>> {
  using Value = curail::device_tensor<T, Rank>;
  static constexpr auto Name = const_name("object");

  static handle from_cpp(Value&& tensor, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    using curail::detail::python_tensor;
    try {
      python_tensor::bind();
      const int device = tensor.empty() ? curail::detail::current_device({}) : tensor.device_index();
      const curail::extents<Rank> sides = tensor.extents();
      const std::shared_ptr<Value> owner(new Value(std::move(tensor)), [](Value* dropped) {
        const gil_scoped_release others_may_run;  // Freeing waits for the device, which may be waiting for Python.
        delete dropped;
      });
      return cast(python_tensor{owner->data(),
                                owner->curail_tag(),
                                device,
                                curail::detail::code_of<T>(),
                                {sides.values, sides.values + Rank},
                                owner})
          .release();
    } catch (python_error& failure) {
      failure.restore();
    } catch (const std::exception& failure) {
      PyErr_SetString(PyExc_RuntimeError, failure.what());
    }
    return {};
  }

  template <class>
  using Cast = Value;

  bool from_python(handle /*source*/, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    static_assert(curail::detail::never<T>,
                  "curail: a device_tensor cannot take over a Python array; take a tensor_view");
    return false;
  }
  explicit operator Value() const noexcept { return {}; }
};

}  // namespace nanobind::detail
