if(NOT TEFF_GPU_ENABLED)
  return()
endif()
find_package(CUDAToolkit REQUIRED)
add_library(emulated-gpu MODULE arithmetic.c driver.c grid.c memory.c parse.c print.c streams.c)
target_include_directories(emulated-gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(emulated-gpu PRIVATE _GNU_SOURCE)
target_link_libraries(emulated-gpu PRIVATE m Threads::Threads)
target_link_options(emulated-gpu PRIVATE LINKER:-Bsymbolic)
set_target_properties(emulated-gpu PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
teff_strict_warnings(emulated-gpu)
# The driver's interface has much that it need not look at.
target_compile_options(emulated-gpu PRIVATE -Wno-unused-parameter -fno-semantic-interposition)

# Runs test-<name> on the cuda back end over the emulator, as <name>.<suffix>.
function(teff_emulate name suffix)
  add_test(NAME ${name}.${suffix} COMMAND test-${name})
  set(settings LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR} TEFF_BACKEND=cuda TEFF_THREADS=3 TEFF_TEST_SMALL=1
    TEFF_TEST_NEEDS_GPU=1 TEFF_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache ${ARGN})
  set_tests_properties(${name}.${suffix} PROPERTIES ENVIRONMENT "${settings}" LABELS "emulated;tools" TIMEOUT 900)
endfunction()

# The other programs are too slow here, or need the GPU's other libraries. Each runs again from its ready code.
foreach(name array-types atomics faults-full-gpu faults-kernels faults-others faults-soak faults-sweep-kernels
    faults-sweep-libraries faults-sweep-views formula-evaluate graphs lifetime lists loops-clauses
    loops-forms loops-guards loops-pointers maps nan profiling random ranges reduce-array reductions roles scans teffcc views-bundles views-copies views-memory views-queues views-sides
    views-wraps)
  teff_emulate(${name} emulated)
  teff_emulate(${name} emulated-ready TEFF_COMPILER=off)
endforeach()
foreach(name deferred-programs gpu-window jit observers time-loops)
  teff_emulate(${name} emulated)
endforeach()
teff_emulate(time-loops emulated-ready TEFF_COMPILER=off)
teff_emulate(gpu-window emulated-slow-tiles TEFF_EMULATE_SLOW_TILES=1)
foreach(name faults-soak faults-sweep-kernels faults-sweep-views lifetime views-copies views-queues views-sides views-wraps)
  teff_emulate(${name} emulated-tiled TEFF_FORCE_TILES=1)
endforeach()

# With this many processors, the blocks' arrays join in a tree of several levels.
teff_emulate(reduce-array emulated-wide TEFF_EMULATE_PROCESSORS=19)

# An older GPU, which reads pageable memory in place, and whose managed memory the host cannot touch while kernels run.
foreach(name faults-kernels views-queues views-sides)
  teff_emulate(${name} emulated-integrated TEFF_EMULATE_INTEGRATED=1 TEFF_EMULATE_CAPABILITY=7)
endforeach()
