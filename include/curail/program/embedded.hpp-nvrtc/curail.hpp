// What <curail/curail.hpp> gives a program's source: the part that kernels use.
#pragma once

#include <curail/kernel/grid_stride.hpp>
#include <curail/kernel/index.hpp>
#include <curail/kernel/read_only.hpp>
#include <curail/kernel/shared_memory.hpp>
#include <curail/kernel/wide.hpp>
#include <curail/view/append_view.hpp>
#include <curail/view/tensor_view.hpp>
