// Tells NVTX of a pool with one region, and writes to the byte that its argument names.
#include <nvtx3/nvToolsExtMem.h>

#include <string>

namespace {

__global__ void poke(char* byte) { *byte = 1; }

}  // namespace

int main(int count, char** arguments) {
  char* pool = nullptr;
  cudaMalloc(&pool, 64);
  const nvtxMemVirtualRangeDesc_t whole{64, pool}, part{8, pool + 16};
  nvtxMemHeapDesc_t heap{};
  heap.extCompatID = NVTX_EXT_COMPATID_MEM;
  heap.structSize = sizeof heap;
  heap.usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR;
  heap.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
  heap.typeSpecificDescSize = sizeof whole;
  heap.typeSpecificDesc = &whole;
  nvtxMemRegionsRegisterBatch_t regions{};
  regions.extCompatID = NVTX_EXT_COMPATID_MEM;
  regions.structSize = sizeof regions;
  regions.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
  regions.heap = nvtxMemHeapRegister(nullptr, &heap);
  regions.regionCount = 1;
  regions.regionDescElementSize = sizeof part;
  regions.regionDescElements = &part;
  nvtxMemRegionsRegister(nullptr, &regions);
  poke<<<1, 1>>>(pool + std::stoi(arguments[count - 1]));
  return cudaFree(pool);
}
