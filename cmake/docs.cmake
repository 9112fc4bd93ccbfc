# The `docs` target: a site with the manual, the reference from the headers' comments, and a search.
# It fails on a public name without a comment, and on a broken link.

find_package(Doxygen 1.18 REQUIRED)
find_program(CURAIL_AWK awk REQUIRED)

block()
  set(DOXYGEN_PROJECT_NUMBER ${PROJECT_VERSION})
  set(DOXYGEN_HTML_OUTPUT site)
  set(DOXYGEN_QUIET YES)
  set(DOXYGEN_WARN_AS_ERROR FAIL_ON_WARNINGS)

  set(DOXYGEN_FILE_PATTERNS *.hpp *.md *.dox *.cu *.cuh *.cpp *.py)
  set(DOXYGEN_EXTENSION_MAPPING cu=C++ cuh=C++ py=C++)
  set(DOXYGEN_FILTER_PATTERNS "*.md=${CURAIL_AWK} -f cmake/page_anchors.awk")
  foreach(extension hpp cu cuh cpp py)
    list(APPEND DOXYGEN_FILTER_PATTERNS "*.${extension}=${CURAIL_AWK} -f cmake/public_names.awk")
  endforeach()
  set(DOXYGEN_MACRO_EXPANSION YES)
  set(DOXYGEN_EXPAND_ONLY_PREDEF YES)
  set(DOXYGEN_PREDEFINED __cplusplus=202002L CURAIL_DETAIL_COMPILES_KERNELS=1 CURAIL_DETAIL_WANTS_RACECHECK DLPACK_MAJOR_VERSION=1
    CURAIL_DETAIL_LOCAL= CURAIL_DETAIL_PROCESS_WIDE= "CURAIL_DETAIL_CONVERTING_CALLER=source_location::current()")
  set(DOXYGEN_EXCLUDE_SYMBOLS curail_* CURAIL_DETAIL_* memory_type plan_of)
  set(DOXYGEN_INLINE_INHERITED_MEMB YES)
  set(DOXYGEN_JAVADOC_AUTOBRIEF YES)
  set(DOXYGEN_AUTOLINK_SUPPORT NO)
  set(DOXYGEN_MAX_INITIALIZER_LINES 1)
  set(DOXYGEN_SORT_MEMBER_DOCS NO)

  set(DOXYGEN_USE_MDFILE_AS_MAINPAGE README.md)
  set(DOXYGEN_IMAGE_PATH docs)
  set(DOXYGEN_GENERATE_TREEVIEW YES)
  set(DOXYGEN_HAVE_DOT NO)
  set(DOXYGEN_CLASS_GRAPH NO)
  set(DOXYGEN_SHOW_USED_FILES NO)
  set(DOXYGEN_SHOW_INCLUDE_FILES NO)
  set(DOXYGEN_SHOW_HEADERFILE NO)
  set(DOXYGEN_VERBATIM_HEADERS NO)

  doxygen_add_docs(docs README.md CHANGELOG.md docs include examples tests/compile_fail tests/emulator/programs
    ALL COMMENT "Writing ${PROJECT_BINARY_DIR}/site/index.html")
endblock()
