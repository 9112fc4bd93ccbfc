# Gets the header-only libraries that the tests and the emulator use, without root.

# fetch_header(<result> <name> <header> <address> <SHA-256> <Debian package>) sets <result> to a folder in the build tree
# that holds the header: the pinned release's, else the distribution's. It is empty if neither can be had.
function(fetch_header result name header address pinned package)
  set(root "${PROJECT_BINARY_DIR}/${name}")
  set(file "${root}/usr/include/${header}")

  if(NOT EXISTS "${file}")
    file(DOWNLOAD ${address} "${root}/download" STATUS status TIMEOUT 30 TLS_VERIFY ON)
    list(GET status 0 failed)
    if(NOT failed)
      file(SHA256 "${root}/download" digest)
      if(digest STREQUAL pinned)
        cmake_path(GET file PARENT_PATH folder)
        file(MAKE_DIRECTORY "${folder}")
        file(RENAME "${root}/download" "${file}")
      else()
        message(WARNING "The downloaded ${header} has SHA-256 ${digest}, which is not the pinned release's")
      endif()
    endif()
  endif()

  if(NOT EXISTS "${file}")
    # Private package lists, because a fresh machine has none and the system's belong to root.
    file(MAKE_DIRECTORY "${root}/lists/partial" "${root}/cache")
    set(apt apt-get -qq "-oDir::State::Lists=${root}/lists" "-oDir::Cache=${root}/cache")
    execute_process(COMMAND ${apt} update OUTPUT_QUIET ERROR_QUIET)
    execute_process(COMMAND ${apt} download ${package} WORKING_DIRECTORY "${root}" OUTPUT_QUIET ERROR_QUIET)
    file(GLOB archive "${root}/${package}*.deb")
    if(archive)
      execute_process(COMMAND dpkg-deb --extract ${archive} "${root}")
    endif()
    file(REMOVE_RECURSE "${root}/lists" "${root}/cache")
  endif()

  set(${result} "" PARENT_SCOPE)
  if(EXISTS "${file}")
    set(${result} "${root}/usr/include" PARENT_SCOPE)
  endif()
endfunction()
