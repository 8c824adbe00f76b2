# teffcc, the compiler driver.
teff_add_tool(teffcc bin
  command.c compile.c debug_info.c dependencies.c device_pass.c
  directives.c failure.c held_messages.c host_compiler.c host_directives.c
  link.c main.c members.c mistakes.c preprocess.c preprocessed.c
  process.c prune.c)
target_compile_definitions(teffcc PRIVATE TEFF_GPU_ENABLED=$<BOOL:${TEFF_GPU_ENABLED}> TEFF_CLANG="${TEFF_CLANG}"
  TEFF_HOST_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/host")
file(GLOB host_sources host/*.c)
set_property(SOURCE host_directives.c PROPERTY OBJECT_DEPENDS ${host_sources})
set_property(GLOBAL PROPERTY TEFF_PREFIX ${PROJECT_BINARY_DIR})
if(TEFF_GPU_ENABLED)
  add_dependencies(teffcc teff-compiler)
endif()
