# The `docs` target: a site with the manual, the reference from the headers' comments, and a search.
# It fails on a public name without a comment, and on a broken link.

find_package(Doxygen 1.18 REQUIRED)

block()
  set(DOXYGEN_PROJECT_NUMBER ${PROJECT_VERSION})
  set(DOXYGEN_HTML_OUTPUT site)
  set(DOXYGEN_QUIET YES)
  set(DOXYGEN_WARN_AS_ERROR FAIL_ON_WARNINGS)

  set(DOXYGEN_FILE_PATTERNS *.hpp *.md *.dox *.cu *.cuh *.cpp *.py)
  set(DOXYGEN_EXCLUDE_PATTERNS *-nvrtc/*)
  set(DOXYGEN_EXTENSION_MAPPING cu=C++ cuh=C++ py=C++)
  set(DOXYGEN_MARKDOWN_ID_STYLE GITHUB)
  set(DOXYGEN_MACRO_EXPANSION YES)
  set(DOXYGEN_EXPAND_ONLY_PREDEF YES)
  set(DOXYGEN_PREDEFINED __cplusplus=202002L CURAIL_DETAIL_COMPILES_KERNELS=1 CURAIL_DETAIL_WANTS_RACECHECK DLPACK_MAJOR_VERSION=1
    CURAIL_DETAIL_ABI=abi CURAIL_DETAIL_MODE=mode CURAIL_DETAIL_TYPES=Types
    "__attribute__(x)=" protected=private CURAIL_DETAIL_LOCAL= CURAIL_DETAIL_PROCESS_WIDE= "CURAIL_DETAIL_CONVERTING_CALLER=source_location::current()")
  # Of `detail`, only the owners' bases stay, since their members are public. The last four names are programs'.
  set(DOXYGEN_EXCLUDE_SYMBOLS "*::detail::[^T]*" curail_* CURAIL_DETAIL_* memory_type plan_of columns
    gradient holder participant spark)
  set(DOXYGEN_HIDE_SCOPE_NAMES YES)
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
  set(DOXYGEN_SOURCE_BROWSER YES) # For the programs that the manual links to.

  doxygen_add_docs(docs README.md CHANGELOG.md docs include examples tests/compile_fail tests/emulator/programs
    ALL COMMENT "Writing ${PROJECT_BINARY_DIR}/site/index.html")
endblock()
