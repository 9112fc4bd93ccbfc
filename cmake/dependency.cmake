include(FetchContent)

# Finds an installed package, or fetches its release. Debian keeps the same archive, for a machine that reaches only its
# own distribution's mirror.
macro(curail_dependency package least repository release in_debian digest)
  execute_process(COMMAND apt-get indextargets --no-release-info --format "$(REPO_URI)" OUTPUT_VARIABLE curail_mirror ERROR_QUIET)
  string(REGEX MATCH "[^\n]*/debian/" curail_mirror "${curail_mirror}")
  list(TRANSFORM curail_mirror APPEND "pool/main/${in_debian}_${release}.orig.tar.gz")
  FetchContent_Declare(${package} URL https://github.com/${repository}/archive/refs/tags/v${release}.tar.gz ${curail_mirror}
    URL_HASH SHA256=${digest} FIND_PACKAGE_ARGS ${least} CONFIG)
  FetchContent_MakeAvailable(${package})
endmacro()
