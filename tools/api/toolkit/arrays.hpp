// CUDA's arrays. Each is a plain allocation with dense rows, whose address is its handle.
#pragma once

#include "api/copies.hpp"

namespace curail::tools::api {

texture_object layout_for(const cudaChannelFormatDesc& format);

}  // namespace curail::tools::api
