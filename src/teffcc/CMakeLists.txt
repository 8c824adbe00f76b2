# teffcc, the compiler driver.
teff_add_tool(teffcc bin
  command.c compile.c dependencies.c device_pass.c failure.c held_messages.c host_compiler.c host_directives.c
  hooks.c link.c loops.c main.c preprocess.c process.c symbol_table.c type_pass.c)
target_link_libraries(teffcc PRIVATE teff_front_tokens)
target_compile_definitions(teffcc PRIVATE TEFF_LLVM_ENABLED=$<BOOL:${TEFF_LLVM_ENABLED}>
  TEFF_GPU_ENABLED=$<BOOL:${TEFF_GPU_ENABLED}> TEFF_CLANG="${TEFF_CLANG}"
  TEFF_HOOK_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/host/allocation.c")
set_property(SOURCE hooks.c PROPERTY OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/host/allocation.c)
set_property(GLOBAL PROPERTY TEFF_PREFIX ${PROJECT_BINARY_DIR})
if(TEFF_LLVM_ENABLED)
  add_dependencies(teffcc teff-front)
  add_dependencies(teffcc teff-compiler)
endif()
