#pragma once

#include <curail/curail.hpp>

__managed__ int managed_sum;

__global__ void add_scalars(int a, int b, int* sum) { *sum = a + b; }

__global__ void add_into_global(int a, int b) { managed_sum = a + b; }
