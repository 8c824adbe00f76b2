# The front end: all that reads or rewrites C.

# The part that works on tokens. teffcc links it, also where there is no LLVM.
add_library(teff_front_tokens OBJECT directives.c directive_support.c excerpt.c mistakes.c preprocessed.c)
target_include_directories(teff_front_tokens PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(teff_front_tokens PRIVATE _GNU_SOURCE TEFF_HOST_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/host")
# The programs that link it are built without sanitizers.
target_compile_options(teff_front_tokens PRIVATE -fno-sanitize=all)
teff_strict_warnings(teff_front_tokens)
set_property(SOURCE directive_support.c PROPERTY OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/host/critical.c
  ${CMAKE_CURRENT_SOURCE_DIR}/host/libatomic_calls.c ${CMAKE_CURRENT_SOURCE_DIR}/host/openmp_calls.c)

if(TEFF_LLVM_ENABLED)
  teff_add_tool(teff-front lib/teff main.c members.c prune.c
    loops/clauses.c loops/cursors.c loops/header.c loops/iteration.c loops/launch.c loops/outline.c loops/passing.c
    loops/rewriting.c loops/sites.c loops/study.c loops/tokens.c loops/types.c loops/uses.c)
  target_include_directories(teff-front SYSTEM PRIVATE ${TEFF_LIBCLANG_INCLUDE_DIR})
  target_link_libraries(teff-front PRIVATE teff_front_tokens ${TEFF_LIBCLANG_LIBRARY} PkgConfig::LIBDW)
  set_target_properties(teff-front PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS teff-front RUNTIME DESTINATION lib/teff)
endif()
