set(mistakes "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cu")
set(one_error bash "${CMAKE_CURRENT_SOURCE_DIR}/one_error.sh")

function(add_mistakes compiler)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${mistakes}")
  file(STRINGS "${mistakes}" cases REGEX "^#ifdef MISTAKE_")
  curail_test(${compiler}.twins compile_fail ${ARGN} -DTWINS "${mistakes}")
  set(tests compile_fail.${compiler}.twins)
  foreach(case IN LISTS cases)
    string(REGEX MATCH "MISTAKE_([A-Z0-9_]+) +// (.*)" matched "${case}")
    string(TOLOWER ${CMAKE_MATCH_1} name)
    curail_test(${compiler}.${name} compile_fail ${one_error} "${CMAKE_MATCH_2}" ${ARGN} -DMISTAKE_${CMAKE_MATCH_1} "${mistakes}")
    list(APPEND tests compile_fail.${compiler}.${name})
  endforeach()
  set_tests_properties(${tests} PROPERTIES FIXTURES_REQUIRED ${compiler})
endfunction()

set(includes -I "${PROJECT_SOURCE_DIR}/include")
set(prelude_flags_clang -fpch-instantiate-templates) # Once, instead of for each mistake.
foreach(name IN LISTS host_compilers)
  set(simulated ${compiler_${name}} ${includes} -I "${PROJECT_SOURCE_DIR}/include/curail/sim/cuda")
  # Both compilers look for a precompiled header beside a file given to -include.
  set(prelude "${CMAKE_CURRENT_BINARY_DIR}/${name}_prelude.hpp")
  file(CONFIGURE OUTPUT "${prelude}" CONTENT "#include <curail/curail.hpp>\n")
  curail_test(${name}.prelude compile_fail ${simulated} ${prelude_flags_${name}} -std=c++20 -x c++-header "${prelude}"
    -o "${prelude}.gch")
  set_tests_properties(compile_fail.${name}.prelude PROPERTIES FIXTURES_SETUP ${name})
  add_mistakes(${name} ${simulated} -std=c++20 -fsyntax-only -include "${prelude}" -x c++)
  curail_test(${name}.textures compile_fail ${one_error} "the simulator has no textures" ${simulated} -std=c++20 -fsyntax-only
    -x c++ "${PROJECT_SOURCE_DIR}/include/curail/texture.hpp" -w)
  curail_test(${name}.cxx17 compile_fail ${one_error} "C++20 is required" ${simulated} -std=c++17 -fsyntax-only
    -x c++ "${prelude}")
endforeach()

if(gpu IN_LIST curail_backends)
  set(nvcc ${CMAKE_CUDA_COMPILER} ${includes} -arch=sm_90 -c -o "${CMAKE_CURRENT_BINARY_DIR}/mistakes.o")
  add_mistakes(nvcc ${nvcc} -std=c++20)
  curail_test(nvcc.cxx17 compile_fail ${one_error} "C++20 is required" ${nvcc} -std=c++17 "${mistakes}")
  curail_test(nvcc.simulator_on_the_path compile_fail ${one_error} "the simulator is built with g++ or clang++"
    ${nvcc} -std=c++20 -I "${PROJECT_SOURCE_DIR}/include/curail/sim/cuda" "${mistakes}")
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE toolkit)
  curail_test(host_indexes_span compile_fail ${one_error} "only device code indexes a device view" ${CMAKE_CXX_COMPILER}
    ${includes} ${toolkit} -std=c++20 -fsyntax-only -DMISTAKE "${CMAKE_CURRENT_SOURCE_DIR}/host_file.cpp")
  curail_test(host_copies_strides compile_fail ${one_error} "a copy or fill of a tensor_view needs a kernel"
    ${CMAKE_CXX_COMPILER} ${includes} ${toolkit} -std=c++20 -fsyntax-only -DMISTAKE_STRIDED
    "${CMAKE_CURRENT_SOURCE_DIR}/host_file.cpp")

  set(mistakes "${CMAKE_CURRENT_SOURCE_DIR}/textures.cpp")
  add_mistakes(textures ${CMAKE_CXX_COMPILER} ${includes} ${toolkit} -std=c++20 -fsyntax-only)
  if(TARGET CUDA::nvrtc)
    set(mistakes "${CMAKE_CURRENT_SOURCE_DIR}/opt_in.cpp")
    add_mistakes(opt_in ${CMAKE_CXX_COMPILER} ${includes} ${toolkit} -std=c++20 -fsyntax-only)
  endif()
  if(curail_has_hopper)
    set(mistakes "${CMAKE_CURRENT_SOURCE_DIR}/tiles.cu")
    set(for_device ${CMAKE_CUDA_COMPILER} ${includes} -std=c++20 -ptx -o "${CMAKE_CURRENT_BINARY_DIR}/mistakes.ptx")
    add_mistakes(tiles ${for_device} -arch=sm_90)
    curail_test(tiles.sm_80 compile_fail ${one_error} "tile copies need compute capability 9.0" ${for_device} -arch=sm_80
      "${PROJECT_SOURCE_DIR}/examples/17_tiles.cu")
    curail_test(cluster.sm_80 compile_fail ${one_error} "clusters need compute capability 9.0" ${for_device} -arch=sm_80
      "${PROJECT_SOURCE_DIR}/examples/18_cluster.cu")
  endif()
endif()
