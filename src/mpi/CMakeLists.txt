# Static, so that only the programs that use it depend on an MPI, and each gets its kernels as its own.
add_library(teff_mpi STATIC
  allreduce.c blocking.c buffer.c checks.c halo.c halo_layout.c links.c message.c patches.c request.c shared_pages.c)
add_library(Teff::mpi ALIAS teff_mpi)
# Of src/base it can use only what is inline, since libteff exports none of it.
target_include_directories(teff_mpi PRIVATE ..)
target_compile_definitions(teff_mpi PRIVATE _GNU_SOURCE)
target_link_libraries(teff_mpi PUBLIC MPI::MPI_C PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(teff_mpi PROPERTIES
  EXPORT_NAME mpi
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
teff_strict_warnings(teff_mpi)
teff_enable(teff_mpi)

install(TARGETS teff_mpi EXPORT TeffMpiTargets ARCHIVE DESTINATION lib)
install(EXPORT TeffMpiTargets NAMESPACE Teff:: DESTINATION lib/cmake/Teff)
