# Links LLVM, with the named targets, into a program, so that it runs on a machine that has none. Some installations have no archives, or have
# ones that this compiler's C++ library cannot serve; the program then loads LLVM's shared library.
function(teff_link_llvm target)
  execute_process(COMMAND ${TEFF_LLVM_CONFIG} --link-static --libfiles --system-libs
                          bitreader bitwriter linker passes ${ARGN}
    OUTPUT_VARIABLE libraries RESULT_VARIABLE failed ERROR_QUIET)
  separate_arguments(libraries UNIX_COMMAND "${libraries}")
  # These serve only parts of LLVM that are not linked, and their development files are often missing.
  list(FILTER libraries EXCLUDE REGEX "z3|xml2")
  list(APPEND libraries -l:libstdc++.a -static-libgcc -pthread -lm)
  if(NOT failed AND NOT DEFINED TEFF_STATIC_LLVM)
    set(probe ${CMAKE_CURRENT_BINARY_DIR}/uses_llvm.c)
    file(WRITE ${probe} "void *LLVMCreatePassBuilderOptions(void);\nint main(void) { return !LLVMCreatePassBuilderOptions(); }\n")
    try_compile(TEFF_STATIC_LLVM ${CMAKE_CURRENT_BINARY_DIR}/uses_llvm ${probe} LINK_LIBRARIES ${libraries})
  endif()
  if(TEFF_STATIC_LLVM)
    target_link_libraries(${target} PRIVATE ${libraries} ${CMAKE_DL_LIBS})
    # Without relocations it starts sooner. GNU ld 2.40 turns a push from a newer assembler into a call if it may relax.
    target_link_options(${target} PRIVATE -no-pie LINKER:--gc-sections,--as-needed,--no-relax)
  else()
    message(STATUS "Teff: LLVM cannot be linked statically, so the compiler needs ${TEFF_LLVM_LIBRARY} where programs run")
    target_link_libraries(${target} PRIVATE ${TEFF_LLVM_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endfunction()
