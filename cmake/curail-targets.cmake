# Defines curail's targets and functions, for the source tree and the installed package alike. What the targets link
# is looked up on the machine that uses them. The includer sets _curail_include_dir, _curail_simulator and _curail_scope.

function(_curail_add_target name)
  add_library(curail::${name} INTERFACE IMPORTED ${_curail_scope})
  target_link_libraries(curail::${name} INTERFACE ${ARGN})
endfunction()

# CMake before 3.25.2 does not know that nvcc has C++20, and would follow curail's flag with that of an older
# CUDA_STANDARD. This drops the property from the targets that link curail, as a later CMake would raise it.
function(_curail_drop_cuda_standard directory)
  get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    if(libraries MATCHES "curail::(curail|checked)")
      set_property(TARGET ${target} PROPERTY CUDA_STANDARD)
    endif()
  endforeach()
  get_directory_property(subdirectories DIRECTORY "${directory}" SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    _curail_drop_cuda_standard("${subdirectory}")
  endforeach()
endfunction()

get_property(_curail_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
set(_curail_threads "")
if("CXX" IN_LIST _curail_languages)
  find_package(Threads REQUIRED)
  set(_curail_threads Threads::Threads)
endif()

find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND AND NOT TARGET curail::curail)
  set(_curail_wants_shared "$<STREQUAL:$<UPPER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>,SHARED>")
  _curail_add_target(curail "$<IF:${_curail_wants_shared},CUDA::cudart,CUDA::cudart_static>" ${_curail_threads})
  target_include_directories(curail::curail INTERFACE "${_curail_include_dir}")
  target_compile_features(curail::curail INTERFACE cxx_std_20)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    target_compile_options(curail::curail INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;-DCURAIL_DETAIL_OLD_CMAKE>")
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _curail_drop_cuda_standard "${CMAKE_SOURCE_DIR}")
  else()
    target_compile_features(curail::curail INTERFACE cuda_std_20)
  endif()

  if(CURAIL_CHECKED) # As in cmake -DCURAIL_CHECKED=ON.
    target_compile_definitions(curail::curail INTERFACE CURAIL_CHECKED=1)
  elseif(DEFINED CURAIL_CHECKED)
    target_compile_definitions(curail::curail INTERFACE CURAIL_DETAIL_NO_DEBUG_CHECKS)
  else()
    target_compile_definitions(curail::curail INTERFACE "$<$<CONFIG:Debug>:CURAIL_DETAIL_DEBUG_BUILD>")
  endif()
  if(CURAIL_TRAP_ON_FAULT)
    target_compile_definitions(curail::curail INTERFACE CURAIL_TRAP_ON_FAULT=1)
  endif()

  _curail_add_target(checked curail::curail)
  target_compile_definitions(curail::checked INTERFACE CURAIL_CHECKED=1)
elseif(NOT CUDAToolkit_FOUND AND NOT curail_FIND_QUIETLY)
  message(STATUS "curail: no CUDA toolkit from 12.4 up, so only curail::sim and curail::racecheck are defined")
endif()

if(_curail_simulator AND NOT TARGET curail::sim)
  _curail_add_target(sim ${_curail_simulator} ${_curail_threads})
  target_include_directories(curail::sim INTERFACE "${_curail_include_dir}/curail/sim/cuda" "${_curail_include_dir}")
  target_compile_features(curail::sim INTERFACE cxx_std_20)

  # The instrumentation without its runtime, so no flag is given to the linker. DWARF 4 suits every libbacktrace.
  _curail_add_target(racecheck curail::sim)
  target_compile_definitions(curail::racecheck INTERFACE CURAIL_RACECHECK)
  target_compile_options(curail::racecheck INTERFACE -fsanitize=thread,alignment -gdwarf-4
    "$<$<CXX_COMPILER_ID:GNU>:--param=tsan-distinguish-volatile=1;-Wno-tsan>"
    "$<$<CXX_COMPILER_ID:Clang>:-mllvm=-tsan-distinguish-volatile;-mllvm=-tsan-instrument-read-before-write>")
endif()

# curail_simulate(<target> [RACECHECK])
#
# Builds the .cu files that the target has so far as C++ for the simulator, and links curail::sim or curail::racecheck.
# Each goes through a generated .cpp file, so another target can still give the same file to nvcc.
function(curail_simulate target)
  if(NOT ARGN MATCHES "^(RACECHECK)?$")
    message(FATAL_ERROR "curail_simulate takes a target and optionally RACECHECK, not '${ARGN}'")
  endif()
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "curail: the simulator is built as C++; add CXX to the project's LANGUAGES")
  endif()
  if(NOT TARGET curail::sim)
    message(FATAL_ERROR "curail has no simulator, since it was configured without libbacktrace; install that")
  endif()
  get_target_property(sources ${target} SOURCES)
  get_target_property(source_dir ${target} SOURCE_DIR)
  get_target_property(binary_dir ${target} BINARY_DIR)
  set(simulated "")
  foreach(source IN LISTS sources)
    if(source MATCHES "\\.cu$")
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${source_dir}" NORMALIZE OUTPUT_VARIABLE original)
      cmake_path(GET original FILENAME name)
      string(MD5 folder "${original}")
      set(source "${binary_dir}/curail_simulated/${folder}/${name}.cpp")
      file(CONFIGURE OUTPUT "${source}" CONTENT "#include <cuda_runtime.h>\n#include \"@original@\"\n" @ONLY)
    endif()
    list(APPEND simulated "${source}")
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES "${simulated}")
  set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS -Wno-unknown-pragmas) # For #pragma unroll.

  set(library curail::sim)
  if(ARGN)
    set(library curail::racecheck)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
endfunction()

# curail_emulate(<target> [<option of curail-run>...])
#
# Builds an executable with the shared runtime and with PTX, and makes each add_test(NAME ... COMMAND <target>) run it on
# the emulator. The program itself still runs on a GPU.
function(curail_emulate target)
  if(NOT TARGET curail::run)
    message(FATAL_ERROR "curail_emulate needs curail-run; build curail with -DCURAIL_BUILD_EMULATOR=ON")
  endif()
  set_property(TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY Shared)
  get_target_property(architectures ${target} CUDA_ARCHITECTURES)
  if(architectures MATCHES "^(all|native)")
    set_property(TARGET ${target} PROPERTY CUDA_ARCHITECTURES 90)
  elseif(architectures AND NOT architectures MATCHES "(^|;)([5-8][0-9]|90)(-virtual)?(;|$)")
    set_property(TARGET ${target} APPEND PROPERTY CUDA_ARCHITECTURES 90-virtual)
  endif()

  get_target_property(run curail::run CURAIL_PATH)
  if(CMAKE_VERSION VERSION_LESS 3.29)
    set_property(TARGET ${target} PROPERTY CROSSCOMPILING_EMULATOR "${run}" ${ARGN})
  else()
    set_property(TARGET ${target} PROPERTY TEST_LAUNCHER "${run}" ${ARGN})
  endif()
  add_dependencies(${target} curail::run)
endfunction()
