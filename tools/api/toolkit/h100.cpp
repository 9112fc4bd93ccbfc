// The emulated GPU's attributes and properties.
#include "api/calls.hpp"

namespace curail::tools::api {
namespace {

/// An H100's attributes. Any other comes from device_settings, or is 0.
constexpr std::pair<cudaDeviceAttr, int> more_attributes[] = {
    // clang-format off
    {cudaDevAttrClockRate, 1'980'000},
    {cudaDevAttrMemoryClockRate, 2'619'000}, {cudaDevAttrGlobalMemoryBusWidth, 5120},
    {cudaDevAttrTextureAlignment, 512}, {cudaDevAttrTexturePitchAlignment, 32},
    {cudaDevAttrSurfaceAlignment, 512}, {cudaDevAttrMaxTexture1DWidth, 131072},
    {cudaDevAttrMaxTexture1DLinearWidth, 268435456}, {cudaDevAttrMaxTexture1DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture1DLayeredLayers, 2048}, {cudaDevAttrMaxTexture2DWidth, 131072},
    {cudaDevAttrMaxTexture2DHeight, 65536}, {cudaDevAttrMaxTexture2DLinearWidth, 131072},
    {cudaDevAttrMaxTexture2DLinearHeight, 65000}, {cudaDevAttrMaxTexture2DLinearPitch, 2097120},
    {cudaDevAttrMaxTexture2DLayeredWidth, 32768}, {cudaDevAttrMaxTexture2DLayeredHeight, 32768},
    {cudaDevAttrMaxTexture2DLayeredLayers, 2048}, {cudaDevAttrMaxTexture2DGatherWidth, 32768},
    {cudaDevAttrMaxTexture2DGatherHeight, 32768}, {cudaDevAttrMaxTexture3DWidth, 16384},
    {cudaDevAttrMaxTexture3DHeight, 16384}, {cudaDevAttrMaxTexture3DDepth, 16384},
    {cudaDevAttrMaxTexture3DWidthAlt, 8192}, {cudaDevAttrMaxTexture3DHeightAlt, 8192},
    {cudaDevAttrMaxTexture3DDepthAlt, 32768}, {cudaDevAttrMaxTextureCubemapWidth, 32768},
    {cudaDevAttrMaxTextureCubemapLayeredWidth, 32768}, {cudaDevAttrMaxTextureCubemapLayeredLayers, 2046},
    {cudaDevAttrMaxTexture1DMipmappedWidth, 32768}, {cudaDevAttrMaxTexture2DMipmappedWidth, 32768},
    {cudaDevAttrMaxTexture2DMipmappedHeight, 32768}, {cudaDevAttrMaxSurface1DWidth, 32768},
    {cudaDevAttrMaxSurface1DLayeredWidth, 32768}, {cudaDevAttrMaxSurface1DLayeredLayers, 2048},
    {cudaDevAttrMaxSurface2DWidth, 131072}, {cudaDevAttrMaxSurface2DHeight, 65536},
    {cudaDevAttrMaxSurface2DLayeredWidth, 32768}, {cudaDevAttrMaxSurface2DLayeredHeight, 32768},
    {cudaDevAttrMaxSurface2DLayeredLayers, 2048}, {cudaDevAttrMaxSurface3DWidth, 16384},
    {cudaDevAttrMaxSurface3DHeight, 16384}, {cudaDevAttrMaxSurface3DDepth, 16384},
    {cudaDevAttrMaxSurfaceCubemapWidth, 32768}, {cudaDevAttrMaxSurfaceCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxSurfaceCubemapLayeredLayers, 2046}, {cudaDevAttrGpuOverlap, 1},
    {cudaDevAttrCanMapHostMemory, 1}, {cudaDevAttrConcurrentKernels, 1},
    {cudaDevAttrAsyncEngineCount, 3}, {cudaDevAttrStreamPrioritiesSupported, 1},
    {cudaDevAttrGlobalL1CacheSupported, 1}, {cudaDevAttrLocalL1CacheSupported, 1},
    {cudaDevAttrMaxRegistersPerMultiprocessor, 65536}, {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
    {cudaDevAttrComputePreemptionSupported, 1}, {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
    {cudaDevAttrHostRegisterSupported, 1}, {cudaDevAttrReservedSharedMemoryPerBlock, 1024},
    {cudaDevAttrMemSyncDomainCount, 4}, {cudaDevAttrNumaId, -1},
    {cudaDevAttrIpcEventSupport, 1},
    // clang-format on
};

}  // namespace

void add_attributes() {
  for (int number = 0; device_settings & device : machine().devices) {
    for (int each = 1; each < cudaDevAttrMax; ++each) device.capabilities.try_emplace(capability{each}, 0);
    for (const auto& [which, value] : more_attributes) device.capabilities[static_cast<capability>(which)] = value;
    device.capabilities[static_cast<capability>(cudaDevAttrPciBusId)] = ++number;
  }
}

void add_properties(cudaDeviceProp& to, int device) {
  to.uuid.bytes[15] = static_cast<char>(device + 1);
  const auto set = [=]<class Field>(Field& field, cudaDeviceAttr which) {
    field = static_cast<Field>(attribute_of(which, device));
  };
  const auto set_all = [&](auto& fields, std::initializer_list<cudaDeviceAttr> all) {
    for (std::size_t index = 0; const cudaDeviceAttr each : all) set(fields[index++], each);
  };
  set(to.maxTexture1D, cudaDevAttrMaxTexture1DWidth);
  set(to.maxTexture1DMipmap, cudaDevAttrMaxTexture1DMipmappedWidth);
  set(to.maxTextureCubemap, cudaDevAttrMaxTextureCubemapWidth);
  set(to.maxSurface1D, cudaDevAttrMaxSurface1DWidth);
  set(to.maxSurfaceCubemap, cudaDevAttrMaxSurfaceCubemapWidth);
  set_all(to.maxTexture2D, {cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight});
  set_all(to.maxTexture2DMipmap, {cudaDevAttrMaxTexture2DMipmappedWidth, cudaDevAttrMaxTexture2DMipmappedHeight});
  set_all(to.maxTexture2DLinear, {cudaDevAttrMaxTexture2DLinearWidth, cudaDevAttrMaxTexture2DLinearHeight,
                                  cudaDevAttrMaxTexture2DLinearPitch});
  set_all(to.maxTexture2DGather, {cudaDevAttrMaxTexture2DGatherWidth, cudaDevAttrMaxTexture2DGatherHeight});
  set_all(to.maxTexture3D, {cudaDevAttrMaxTexture3DWidth, cudaDevAttrMaxTexture3DHeight, cudaDevAttrMaxTexture3DDepth});
  set_all(to.maxTexture3DAlt,
          {cudaDevAttrMaxTexture3DWidthAlt, cudaDevAttrMaxTexture3DHeightAlt, cudaDevAttrMaxTexture3DDepthAlt});
  set_all(to.maxTexture1DLayered, {cudaDevAttrMaxTexture1DLayeredWidth, cudaDevAttrMaxTexture1DLayeredLayers});
  set_all(to.maxTexture2DLayered, {cudaDevAttrMaxTexture2DLayeredWidth, cudaDevAttrMaxTexture2DLayeredHeight,
                                   cudaDevAttrMaxTexture2DLayeredLayers});
  set_all(to.maxTextureCubemapLayered,
          {cudaDevAttrMaxTextureCubemapLayeredWidth, cudaDevAttrMaxTextureCubemapLayeredLayers});
  set_all(to.maxSurface2D, {cudaDevAttrMaxSurface2DWidth, cudaDevAttrMaxSurface2DHeight});
  set_all(to.maxSurface3D, {cudaDevAttrMaxSurface3DWidth, cudaDevAttrMaxSurface3DHeight, cudaDevAttrMaxSurface3DDepth});
  set_all(to.maxSurface1DLayered, {cudaDevAttrMaxSurface1DLayeredWidth, cudaDevAttrMaxSurface1DLayeredLayers});
  set_all(to.maxSurface2DLayered, {cudaDevAttrMaxSurface2DLayeredWidth, cudaDevAttrMaxSurface2DLayeredHeight,
                                   cudaDevAttrMaxSurface2DLayeredLayers});
  set_all(to.maxSurfaceCubemapLayered,
          {cudaDevAttrMaxSurfaceCubemapLayeredWidth, cudaDevAttrMaxSurfaceCubemapLayeredLayers});
  set(to.memPitch, cudaDevAttrMaxPitch);
  set(to.textureAlignment, cudaDevAttrTextureAlignment);
  set(to.texturePitchAlignment, cudaDevAttrTexturePitchAlignment);
  set(to.surfaceAlignment, cudaDevAttrSurfaceAlignment);
  set(to.canMapHostMemory, cudaDevAttrCanMapHostMemory);
  set(to.concurrentKernels, cudaDevAttrConcurrentKernels);
  set(to.pciBusID, cudaDevAttrPciBusId);
  set(to.asyncEngineCount, cudaDevAttrAsyncEngineCount);
  set(to.memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth);
  set(to.persistingL2CacheMaxSize, cudaDevAttrMaxPersistingL2CacheSize);
  set(to.streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported);
  set(to.globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported);
  set(to.localL1CacheSupported, cudaDevAttrLocalL1CacheSupported);
  set(to.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor);
  set(to.computePreemptionSupported, cudaDevAttrComputePreemptionSupported);
  set(to.canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem);
  set(to.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor);
  set(to.accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize);
  set(to.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock);
  set(to.ipcEventSupported, cudaDevAttrIpcEventSupport);
  set(to.hostRegisterSupported, cudaDevAttrHostRegisterSupported);
  set(to.hostRegisterReadOnlySupported, cudaDevAttrHostRegisterReadOnlySupported);
#if CUDART_VERSION < 13000
  set(to.clockRate, cudaDevAttrClockRate);
  set(to.memoryClockRate, cudaDevAttrMemoryClockRate);
  set(to.deviceOverlap, cudaDevAttrGpuOverlap);
#endif
}

}  // namespace curail::tools::api
