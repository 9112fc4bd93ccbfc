include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

block()
  set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/curail")
  configure_package_config_file(cmake/curail-config.cmake.in curail-config.cmake
    INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
  # So that find_package(curail 1.0), as the manual of 1.1 has it, finds this version too.
  write_basic_package_version_file(curail-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

  file(RELATIVE_PATH include_dir_from_pkgconfig
    "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  file(RELATIVE_PATH library_dir_from_pkgconfig "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig" "${CMAKE_INSTALL_FULL_LIBDIR}")
  function(configure_pkgconfig package description flags libraries)
    configure_file(cmake/curail.pc.in ${package}.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/${package}.pc" DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")
  endfunction()
  configure_pkgconfig(curail "${PROJECT_DESCRIPTION}" [[-I${includedir}]] "")
  if(TARGET curail_sim)
    configure_pkgconfig(curail-sim "curail on the CPU simulator" [[-I${includedir}/curail/sim/cuda -I${includedir}]]
      [[-L${libdir} -Wl,-rpath,${libdir} -lcurail_sim]])
  endif()

  install(DIRECTORY include/curail TYPE INCLUDE)
  install(FILES cmake/curail-targets.cmake "${PROJECT_BINARY_DIR}/curail-config.cmake"
    "${PROJECT_BINARY_DIR}/curail-config-version.cmake" DESTINATION "${package_dir}")
  install(DIRECTORY docs TYPE DOC)
  install(FILES README.md CHANGELOG.md TYPE DOC)
endblock()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME curail-${PROJECT_VERSION})
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/build/")
  include(CPack)
endif()
