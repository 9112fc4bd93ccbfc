// Replaces the host's headers that the kernels' headers include. NVRTC has no host code, so the functions that would
// run there need only parse.
#ifndef CURAIL_DETAIL_NVRTC_HOST
#define CURAIL_DETAIL_NVRTC_HOST

#include <curail/core/bad_access.hpp>
#include <curail/core/source_location.hpp>
#include <curail/core/view_tag.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct text {
  template <class... Values>
  text(const char* pattern, Values... values);
  [[nodiscard]] const char* c_str() const;
};

std::ptrdiff_t to_signed(std::size_t count);
text axes_text(int rank, const char* separator, std::size_t x, std::size_t y, std::size_t z);
[[noreturn]] void refuse(const text& problem, source_location where);

template <class Layout, class View>
void encode_tiles(void* descriptor, const View& view, source_location where);

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail

#endif
