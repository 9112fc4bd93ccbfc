# Provides doctest::doctest without root: the installed package, else the pinned release, else the distribution's
# package unpacked in the build tree.

find_package(doctest 2.4.9 CONFIG QUIET)
if(doctest_FOUND)
  return()
endif()

block(PROPAGATE doctest_include_dir)
  set(root "${PROJECT_BINARY_DIR}/doctest")
  set(doctest_include_dir "${root}/usr/include")
  set(header "${doctest_include_dir}/doctest/doctest.h")

  if(NOT EXISTS "${header}")
    file(DOWNLOAD https://raw.githubusercontent.com/doctest/doctest/v2.4.11/doctest/doctest.h "${root}/download"
      STATUS status TIMEOUT 30 TLS_VERIFY ON)
    list(GET status 0 failed)
    if(NOT failed)
      file(SHA256 "${root}/download" digest)
      if(digest STREQUAL "44faa038e9c3f9728efbda143748d01124ea0a27f4bf78f35a15d8fab2e039fb")
        file(MAKE_DIRECTORY "${doctest_include_dir}/doctest")
        file(RENAME "${root}/download" "${header}")
      else()
        message(WARNING "The downloaded doctest.h has SHA-256 ${digest}, which is not the pinned release's")
      endif()
    endif()
  endif()

  if(NOT EXISTS "${header}")
    # Private package lists, because a fresh machine has none and the system's belong to root.
    file(MAKE_DIRECTORY "${root}/lists/partial" "${root}/cache")
    set(apt apt-get -qq "-oDir::State::Lists=${root}/lists" "-oDir::Cache=${root}/cache")
    execute_process(COMMAND ${apt} update OUTPUT_QUIET ERROR_QUIET)
    execute_process(COMMAND ${apt} download doctest-dev WORKING_DIRECTORY "${root}" OUTPUT_QUIET ERROR_QUIET)
    file(GLOB package "${root}/doctest-dev*.deb")
    if(package)
      execute_process(COMMAND dpkg-deb --extract ${package} "${root}")
    endif()
    file(REMOVE_RECURSE "${root}/lists" "${root}/cache")
  endif()

  if(NOT EXISTS "${header}")
    message(FATAL_ERROR "The tests need doctest 2.4.9 or later, and neither GitHub nor apt could supply it. "
      "Install it, or configure with -DBUILD_TESTING=OFF.")
  endif()
endblock()

add_library(doctest::doctest INTERFACE IMPORTED)
target_include_directories(doctest::doctest INTERFACE "${doctest_include_dir}")
