# The emulator: bin/curail-run, and the two libraries that it makes a program load.

find_package(CUDAToolkit 12.4 REQUIRED)
find_package(Threads REQUIRED)
find_program(CURAIL_CUOBJDUMP cuobjdump HINTS "${CUDAToolkit_BIN_DIR}")
include(GNUInstallDirs)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The build tree has the installed layout, so curail-run finds its libraries in one way.
set(library_dir "${CMAKE_INSTALL_LIBDIR}/curail")
file(RELATIVE_PATH libraries_from_program "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/curail")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin/$<0:>")
cmake_path(SET CMAKE_LIBRARY_OUTPUT_DIRECTORY NORMALIZE "${PROJECT_BINARY_DIR}/bin/${libraries_from_program}/$<0:>")

add_library(curail_emulator_flags INTERFACE)
target_compile_features(curail_emulator_flags INTERFACE cxx_std_20)
target_include_directories(curail_emulator_flags INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(curail_emulator_flags INTERFACE CURAIL_RUN_CUDA_MAJOR="${CUDAToolkit_VERSION_MAJOR}")
# Results must not depend on the builder's flags, and a register's bytes are read as many types.
target_compile_options(curail_emulator_flags INTERFACE -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math
  -fno-strict-aliasing -fopenmp-simd "$<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:-Wall;-Wextra;-Wconversion;-Wshadow;-Werror>")

add_library(curail_engine STATIC ptx/parser.cpp state/code.cpp state/memory.cpp
  isa/asynchronous.cpp isa/atomics.cpp isa/bits.cpp isa/builder.cpp isa/builtins.cpp isa/collectives.cpp
  isa/comparisons.cpp isa/control.cpp isa/conversions.cpp isa/decoder.cpp isa/halves.cpp isa/integers.cpp isa/loads.cpp
  isa/matrices.cpp isa/memory.cpp isa/moves.cpp isa/names.cpp isa/observed.cpp isa/products.cpp isa/reals.cpp
  isa/textures.cpp isa/translate.cpp isa/uses.cpp link/cuobjdump.cpp link/image.cpp link/linker.cpp link/program.cpp
  execute/cluster.cpp execute/grid.cpp execute/reports.cpp execute/warp.cpp watch/launch_watch.cpp)
target_link_libraries(curail_engine PUBLIC curail_emulator_flags Threads::Threads)
set_target_properties(curail_engine PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
target_compile_options(curail_engine PRIVATE -O3) # In any build type: the lanes' loops must be vectorised.
set_source_files_properties(watch/launch_watch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # Or too little is inlined.

add_library(curail_reports STATIC report/journal.cpp report/suppressions.cpp)
target_link_libraries(curail_reports PUBLIC curail_emulator_flags)
find_path(CURAIL_JSON_INCLUDE_DIR nlohmann/json.hpp)
if(NOT CURAIL_JSON_INCLUDE_DIR)
  include(../cmake/headers.cmake)
  fetch_header(CURAIL_JSON_INCLUDE_DIR json nlohmann/json.hpp
    https://raw.githubusercontent.com/nlohmann/json/v3.11.3/single_include/nlohmann/json.hpp
    9bea4c8066ef4a1c206b2be5a36302f8926f7fdc6087af5d20b417d0cf103ea6 nlohmann-json3-dev)
endif()
if(NOT CURAIL_JSON_INCLUDE_DIR)
  message(FATAL_ERROR "The emulator needs nlohmann/json, and neither GitHub nor apt could supply it. Install it, or "
    "configure with -DCURAIL_BUILD_EMULATOR=OFF.")
endif()
target_include_directories(curail_reports SYSTEM PUBLIC "${CURAIL_JSON_INCLUDE_DIR}")
target_link_libraries(curail_engine PUBLIC curail_reports)

# stand_in(<target> <file name> <soname> <names>...) exports the names. Those that its sources lack call curail_refuse.
function(stand_in target file soname)
  list(JOIN ARGN ")\nREFUSE(" rows)
  file(CONFIGURE OUTPUT ${target}_refusals.cpp @ONLY CONTENT "#include \"common/refusals.hpp\"\nREFUSE(@rows@)\n")
  set(version "")
  if(soname MATCHES "cudart")
    set(version ${soname})
  endif()
  file(CONFIGURE OUTPUT ${target}.map @ONLY CONTENT "@version@ { global: cu[A-Z]*; cuda*; __cuda*; InitializeInjection*; local: *; };\n")

  add_library(${target} MODULE "${CMAKE_CURRENT_BINARY_DIR}/${target}_refusals.cpp")
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file})
  target_link_libraries(${target} PRIVATE curail_emulator_flags ${CMAKE_DL_LIBS})
  # It is loaded before the program's own C++ library, which may be a newer one.
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc "-Wl,-soname,${soname},-z,defs,-z,nodelete"
    "-Wl,--version-script=${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
endfunction()

function(names_in library result)
  execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${library}" OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " (__cuda|cuda|cu)[A-Z][A-Za-z0-9_]*" ${result} "${listing}")
  list(TRANSFORM ${result} STRIP)
  return(PROPAGATE ${result})
endfunction()

get_target_property(toolkit_runtime CUDA::cudart IMPORTED_LOCATION)
names_in("${toolkit_runtime}" runtime_names)
stand_in(curail_runtime libcurail_runtime.so libcudart.so.${CUDAToolkit_VERSION_MAJOR} ${runtime_names})
target_sources(curail_runtime PRIVATE cudart/exports.cpp cudart/nvcc_calls.cpp error_texts.inc)
target_include_directories(curail_runtime PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(curail_runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(curail_runtime PRIVATE -O1)
target_compile_definitions(curail_runtime PRIVATE CUDA_ENABLE_DEPRECATED)
target_link_libraries(curail_runtime PRIVATE curail_engine curail_reports)

add_executable(curail_error_texts cudart/print_error_texts.cpp)
set_target_properties(curail_error_texts PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(curail_error_texts PRIVATE curail_emulator_flags CUDA::cudart)
add_custom_command(OUTPUT error_texts.inc COMMAND curail_error_texts error_texts.inc DEPENDS curail_error_texts)

set(driver_names cuDriverGetVersion cuGetExportTable cuGetProcAddress cuGetProcAddress_v2 cuInit)
if(TARGET CUDA::cuda_driver)
  names_in("${CUDA_cuda_driver_LIBRARY}" driver_names)
endif()
stand_in(curail_driver libcuda.so.1 libcuda.so.1 ${driver_names})
target_sources(curail_driver PRIVATE run/driver.cpp)
target_link_libraries(curail_driver PRIVATE curail_reports)

add_executable(curail-run run/main.cpp run/options.cpp run/process.cpp run/report.cpp)
set_target_properties(curail-run PROPERTIES UNITY_BUILD ON)
add_executable(curail::run ALIAS curail-run)
set_property(TARGET curail-run PROPERTY CURAIL_PATH "${PROJECT_BINARY_DIR}/bin/curail-run")
add_dependencies(curail-run curail_runtime curail_driver)
target_link_libraries(curail-run PRIVATE curail_reports)
target_compile_definitions(curail-run PRIVATE CURAIL_RUN_VERSION="${PROJECT_VERSION}"
  CURAIL_RUN_CUDA_VERSION="${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}"
  CURAIL_RUN_LIBRARIES="${libraries_from_program}" CURAIL_RUN_RUNTIME="$<TARGET_FILE_NAME:curail_runtime>"
  CURAIL_RUN_CUOBJDUMP="${CURAIL_CUOBJDUMP}")

if(CURAIL_INSTALL)
  set(component COMPONENT emulator)
  if(CURAIL_BUILD_EMULATOR STREQUAL AUTO)
    list(APPEND component EXCLUDE_FROM_ALL)
  endif()
  install(TARGETS curail-run ${component})
  install(TARGETS curail_runtime curail_driver DESTINATION "${library_dir}" ${component})
endif()
