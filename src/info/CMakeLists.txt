add_executable(teff-info main.c)
target_compile_definitions(teff-info PRIVATE
  _GNU_SOURCE TEFF_VERSION="${PROJECT_VERSION}" TEFF_GPU_ENABLED=$<BOOL:${TEFF_GPU_ENABLED}>
  TEFF_LLVM_ENABLED=$<BOOL:${TEFF_LLVM_ENABLED}>)
set_target_properties(teff-info PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
set_property(TARGET teff-info APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib)
teff_strict_warnings(teff-info)
teff_enable(teff-info)
