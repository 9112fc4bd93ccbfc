#pragma once

#include <cstdio>
#include <curail/curail.hpp>

__global__ void hello() { printf("hello from block %u, thread %u\n", blockIdx.x, threadIdx.x); }
