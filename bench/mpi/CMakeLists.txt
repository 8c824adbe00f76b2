function(teff_add_halo_bench name)
  add_executable(${name} ${ARGN} halo.c)
  target_link_libraries(${name} PRIVATE Teff::mpi)
  teff_enable(${name})
  teff_strict_warnings(${name})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
endfunction()

teff_add_halo_bench(halo-bench by_hand.c)
set_source_files_properties(by_hand.c PROPERTIES COMPILE_OPTIONS -O3)

# The same peer with CUDA kernels, built only when it is asked for.
find_package(CUDAToolkit QUIET)
if(TEFF_GPU_ENABLED AND CUDAToolkit_NVCC_EXECUTABLE)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
  add_custom_command(OUTPUT by_hand_cuda.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -O3 -x cu -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX ${mpi_includes}
            -c ${CMAKE_CURRENT_SOURCE_DIR}/by_hand.c -o by_hand_cuda.o
    DEPENDS by_hand.c by_hand.h)
  teff_add_halo_bench(halo-bench-cuda EXCLUDE_FROM_ALL by_hand_cuda.o)
  target_link_libraries(halo-bench-cuda PRIVATE CUDA::cudart_static stdc++)
endif()
