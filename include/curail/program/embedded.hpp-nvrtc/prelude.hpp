// Comes before a program's source.
#pragma once

#pragma nv_diag_suppress 1097  // Unknown attributes, such as gnu::cold.

#include <curail/program/signature.hpp>

/// NVRTC gives the mangled names of kernels, and not of types.
template <class Signature>
__global__ void curail_spelling() {}
