find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.2)

# Shared, so that a program and the libraries that it loads have one runtime between them.
add_library(teff SHARED
  base/error.c base/intervals.c base/lock.c base/pages.c base/settings.c base/shape.c
  backend/footprints.c backend/signature.c
  backend/cpu/backend.c backend/cpu/borrowed_pool.c backend/cpu/contention.c backend/cpu/cost_model.c
  backend/cpu/fibers.c backend/cpu/host_memory.c backend/cpu/initial_mask.c backend/cpu/job.c backend/cpu/job_cache.c
  backend/cpu/locks.c backend/cpu/mca_parameters.c backend/cpu/open_mpi_binding.c backend/cpu/openmp.c
  backend/cpu/openmp_binding.c backend/cpu/packing.c backend/cpu/pieces.c backend/cpu/pool.c backend/cpu/quota.c
  backend/cpu/rank_share.c backend/cpu/scan.c backend/cpu/scatter.c backend/cpu/streaming.c backend/cpu/topology.c
  backend/cpu/traversal.c backend/cpu/code.c backend/cpu/loader.c backend/cpu/sleef.c
  backend/cpu/distances.c backend/cpu/schedules.c backend/cpu/skewed_tiles.c
  backend/debug/backend.c backend/debug/backups.c backend/debug/folds.c backend/debug/guards.c
  backend/debug/isolation.c backend/debug/iteration.c backend/debug/watch.c
  core/allocation.c core/arguments.c core/backend_info.c core/bursts.c core/checks.c core/coherence.c
  core/deferral.c core/deferred_arrays.c core/element.c
  core/inspect.c core/launch.c core/lock.c core/memory.c core/open.c core/owner.c core/print.c core/process.c core/queue.c
  core/runtime.c core/window.c core/wrap.c
  core/guard.c core/heap.c core/loops.c core/mirrors.c core/pack.c core/reach.c core/reach_plan.c core/symbols.c
  core/touches.c
  copy/copy.c copy/resize.c copy/shaped.c copy/transpose.c copy/words.c
  tools/breaks.c tools/hooks.c tools/kokkos.c tools/listeners.c tools/nvtx.c tools/regions.c tools/summary.c tools/trace.c
  interop/dlpack.c interop/foreign.c
  formula/batch.c formula/batch_plan.c formula/formula.c formula/gpu.c formula/kernel.c formula/parse.c
  formula/program.c formula/schedule.c formula/text.c formula/views.c
  random/fill.c
  plan/dependences.c plan/fusion.c
  graph/dot.c graph/record.c graph/run.c graph/stages.c
  algorithms/compact.c algorithms/extrema.c algorithms/lookup.c algorithms/radix.c algorithms/radix_cpu.c
  algorithms/radix_gpu.c algorithms/radix_ties.c algorithms/rows.c algorithms/sequence.c algorithms/sort.c
  algorithms/sums.c
  containers/bitset.c containers/list.c containers/map.c containers/tokens.c)
add_library(Teff::teff ALIAS teff)

if(TEFF_GPU_ENABLED)
  find_package(CUDAToolkit 12.1 REQUIRED)
  target_include_directories(teff SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  find_path(TEFF_NVTX_DIR nvtx3/nvToolsExt.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  if(TEFF_NVTX_DIR)
    set_property(SOURCE tools/nvtx.c APPEND PROPERTY COMPILE_DEFINITIONS TEFF_HAS_NVTX)
  endif()
endif()
add_subdirectory(backend/gpu)
add_subdirectory(jit)

target_include_directories(teff
  PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(teff PRIVATE _GNU_SOURCE)
target_link_libraries(teff PUBLIC m PRIVATE PkgConfig::HWLOC Threads::Threads ${CMAKE_DL_LIBS})
# The library's threads and exit handler must outlive a dlclose of whatever loaded it.
target_link_options(teff PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
# Each symbol carries the stamp of the headers, so the loader refuses a program that was built with others, even if it
# has views and no kernel.
set(versions ${CMAKE_CURRENT_BINARY_DIR}/versions.map)
file(CONFIGURE OUTPUT ${versions} CONTENT "TEFF_ABI_${TEFF_ABI_STAMP} { global: *; };\n")
target_link_options(teff PRIVATE LINKER:--version-script=${versions})
set_target_properties(teff PROPERTIES
  C_VISIBILITY_PRESET hidden
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# A small launch crosses a dozen of these files in a tenth of a microsecond, so they are optimized together.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_BUILD_TYPE STREQUAL "Release")
  get_target_property(hot_sources teff SOURCES)
  list(FILTER hot_sources INCLUDE REGEX "^(base/|backend/cpu/|core/|copy/copy[.]c)")
  list(FILTER hot_sources EXCLUDE REGEX "fibers|loader|sleef|pages|guard|heap|loops|mirrors|pack[.]|reach|symbols|touches")
  set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS "-O3;-flto;-fno-plt")
  target_link_options(teff PRIVATE $<IF:$<VERSION_LESS:$<C_COMPILER_VERSION>,10>,-flto,-flto=auto>)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # gcc clears and copies small structs with string instructions, which are slow to start.
    # The option goes in a spec file, since clang-tidy and clangd refuse a command that has it.
    set(specs ${CMAKE_CURRENT_BINARY_DIR}/stringop.specs)
    file(CONFIGURE OUTPUT ${specs} CONTENT "*cc1:\n+ -mstringop-strategy=libcall\n")
    set_property(SOURCE ${hot_sources} APPEND PROPERTY COMPILE_OPTIONS -specs=${specs})
  endif()
endif()
# Formulas neither read errno nor promise floating-point flags, either of which keeps sqrt and floor from vectorizing.
# A fused multiply-add would give other bits than teff_eval does.
set_property(SOURCE formula/batch.c APPEND PROPERTY COMPILE_OPTIONS
  -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math)
teff_strict_warnings(teff)
teff_enable(teff)
