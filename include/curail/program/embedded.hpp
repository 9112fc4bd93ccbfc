// The headers that a program's source may include. The assembler copies their text into the executable, so that it
// needs no copy of curail where it runs. It cannot take a path apart, so it finds them through a folder whose name
// begins with this file's. A build that rewrites __FILE__, as -ffile-prefix-map does, defines CURAIL_INCLUDE_DIR
// instead.
#pragma once

#include <cstring>
#include <curail/config.hpp>
#include <vector>

#ifdef CURAIL_INCLUDE_DIR
#define CURAIL_DETAIL_NVRTC_DIR CURAIL_INCLUDE_DIR "/curail/program/embedded.hpp-nvrtc/"
#else
#define CURAIL_DETAIL_NVRTC_DIR __FILE__ "-nvrtc/"
#endif

#ifndef __CUDA_ARCH__
// clang-format off
asm(".ifndef curail_embedded_headers\n"
    ".macro curail_embed name, file\n"
    ".asciz \"curail/\\name\\().hpp\"\n"
    ".incbin \"" CURAIL_DETAIL_NVRTC_DIR "\\file\\().hpp\"\n"
    ".byte 0\n"
    ".endm\n"
    ".pushsection .rodata.curail_embedded_headers,\"aG\",%progbits,curail_embedded_headers,comdat\n"
    ".weak curail_embedded_headers\n"
    ".hidden curail_embedded_headers\n"
    "curail_embedded_headers:\n"
    ".irp name,curail,prelude,switches\n"
    "curail_embed \\name,\\name\n"
    ".endr\n"
    ".irp name,checked/announce,core/message,order/host_access,tile/encode\n"
    "curail_embed \\name,host\n"
    ".endr\n"
    ".irp name,"
    "config,cluster,tile_map,core/bad_access,core/block,core/count,core/extents,core/index_calculator,core/limits,"
    "core/shape,core/source_location,core/tensor_problem,core/traits,core/view_tag,checked/fault_channel,"
    "checked/fault_report,checked/runaway,kernel/grid_stride,kernel/index,kernel/read_only,kernel/shared_memory,"
    "kernel/wide,program/signature,tile/shared_tile,tile/tile_map,tile/tile_layout,view/append_view,view/bounds,view/device_span,"
    "view/device_view,view/layout,view/tensor_bounds,view/tensor_layout,view/tensor_view\n"
    "curail_embed \\name,../../\\name\n"
    ".endr\n"
    ".byte 0\n"
    ".popsection\n"
    ".endif\n");
// clang-format on
#endif

/// Each header's name and text, both ended by a zero. An empty name ends the list.
extern "C" CURAIL_DETAIL_LOCAL const char curail_embedded_headers[];

namespace curail::inline CURAIL_DETAIL_ABI::detail {

struct embedded_headers {
  CURAIL_DETAIL_LOCAL embedded_headers() {
    const auto after = [](const char* text) { return text + std::strlen(text) + 1; };
    for (const char* next = curail_embedded_headers; *next != '\0'; next = after(after(next))) {
      names.push_back(next);
      texts.push_back(after(next));
    }
  }

  // NVRTC has CUDA's own declarations built in, and libcu++ in place of the standard library.
  std::vector<const char*> names{"cuda_runtime.h", "device_launch_parameters.h", "cstddef", "cstdint", "type_traits",
                                 "utility"};
  std::vector<const char*> texts{"",
                                 "",
                                 "#include <cuda/std/cstddef>\nnamespace std { using namespace cuda::std; }",
                                 "#include <cuda/std/cstdint>\n#include <cstddef>",
                                 "#include <cuda/std/type_traits>\n#include <cstddef>",
                                 "#include <cuda/std/utility>\n#include <cstddef>"};
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
