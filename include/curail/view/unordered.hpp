#pragma once

#include <curail/view/device_view.hpp>
#include <curail/view/tensor_view.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE {

/// A view of the same elements that makes no work wait: a call that is given it does not wait for other work on them,
/// and no later call or host access waits for that one. It is for kernels that signal each other or the host, and for
/// interleaved writes that you know to be disjoint. Freeing or moving the memory still waits, and a stale view is still
/// refused. Parts of the view are unordered too, and so is any view or pointer parameter of `volatile` elements.
///
///     curail::launch<1, 32>(stream, twice, curail::unordered(buffer));
template <class Memory>
  requires requires(Memory& memory) { memory.curail_tag(); }
[[nodiscard]] auto unordered(Memory&& memory) {
  detail::refuse_temporary_owner<Memory>();
  if constexpr (!detail::owner<Memory>) {
    return memory.curail_with(memory.curail_tag().as_unordered());
  } else if constexpr (requires { memory.view(); }) {
    return curail::unordered(memory.view());
  } else {
    return device_span<detail::element_of<Memory>>(memory.curail_tag().as_unordered(), memory.curail_data(),
                                                   memory.size());
  }
}

}  // namespace curail::inline CURAIL_DETAIL_ABI::inline CURAIL_DETAIL_MODE
