set(md ${PROJECT_SOURCE_DIR}/examples/md)
set(md_sources ${md}/atoms.c ${md}/forces.c ${md}/neighbours.c ${md}/physics.c ${md}/verlet.c)
add_executable(teff-bench
  main.c
  matrix.c
  solver.c
  support.c

  atomic.c
  cg.c cg_graph.c graph.c
  copy.c
  formula.c
  heat.c
  launch.c
  lbm.c
  map.c
  md.c ${md_sources}
  memory.c
  random.c
  scan.c
  scatter.c
  sort.c
  spmv.c
  start_up.c
  stencil.c
  stream.c

  programs/burgers.c
  programs/conduction.c
  programs/fdtd.c
  programs/gray_scott.c
  programs/hydro.c
  programs/jacobi.c
  programs/multigrid.c
  programs/nbody.c
  programs/shallow_water.c
)
# One unit, like the Kokkos version, so that the host's compiler can inline the physics into the kernels.
set_source_files_properties(${md_sources} PROPERTIES UNITY_GROUP md)
set_target_properties(teff-bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(teff-bench PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(teff-bench PRIVATE bench-harness)
teff_enable(teff-bench)
teff_strict_warnings(teff-bench)
