# The compiler and its device library. Sets TEFF_LLVM_ENABLED and TEFF_GPU_ENABLED.
option(TEFF_LLVM "Build the compiler, which makes the code for the CPU's vectors and for GPUs; needs LLVM and clang" ON)
option(TEFF_GPU "Have teffcc make GPU code; needs the compiler and the CUDA toolkit's libdevice" ON)
include(${CMAKE_CURRENT_SOURCE_DIR}/FindTools.cmake)

function(teff_add_tool target folder)
  add_executable(${target} ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/common/sections.c
    ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/common/support.c)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/include)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  # The generator expression keeps multi-configuration generators from adding a subfolder.
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/${folder}>)
  # These programs leave their memory to the exit, and run in every step of a sanitizer build.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  teff_strict_warnings(${target})
endfunction()

add_subdirectory(front)
if(NOT TEFF_LLVM_ENABLED)
  return()
endif()

# Each part of the device library may use only those after it. `target` is empty for a portable one.
set(library)
set(listing)
function(teff_list_device_part target name path)
  set(library ${library} ${path} PARENT_SCOPE)
  set(listing "${listing}PART(${target}, ${name}, \"${path}\")\n" PARENT_SCOPE)
endfunction()
macro(teff_add_device_part target source)
  get_filename_component(name ${source} NAME_WE)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${target}${name}.bc)
  add_custom_command(OUTPUT ${output}
    COMMAND ${TEFF_CLANG} -O2 -Xclang -disable-llvm-passes -fno-builtin -fno-math-errno -ffp-contract=off -Wall -Wextra
            -U_FORTIFY_SOURCE -D_GNU_SOURCE -DTEFF_DEVICE_PASS -I${PROJECT_BINARY_DIR}/include
            -I${PROJECT_SOURCE_DIR}/src ${ARGN} -emit-llvm -MD -MF ${output}.d
            -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output}
    DEPENDS ${source} DEPFILE ${output}.d VERBATIM)
  teff_list_device_part("${target}" ${name} ${output})
endmacro()

# A kernel's lines reach the image only if the function that it is inlined into has some.
set(library_folder teff-device-library)
teff_add_device_part("" device/loops.c -gdwarf-2 -gline-directives-only -fdebug-compilation-dir=.
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}=${library_folder} -ffile-prefix-map=${PROJECT_BINARY_DIR}=${library_folder})
foreach(part tiles formula complex math format string memory int128 openmp output reach)
  teff_add_device_part("" device/${part}.c)
endforeach()
teff_add_device_part(cpu device/cpu_loops.c)
teff_add_device_part(cpu device/cpu_math.c)
if(TEFF_GPU_ENABLED)
  teff_add_device_part(nvptx target/nvptx/primitives.c
    --target=nvptx64-nvidia-cuda -march=sm_70 -Xclang -target-feature -Xclang +ptx77)
  teff_list_device_part(nvptx libdevice ${TEFF_LIBDEVICE})
endif()
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/library_parts.h CONTENT "${listing}" @ONLY)
set_property(SOURCE link/library.c PROPERTY OBJECT_DEPENDS ${library})

teff_add_tool(teff-compiler lib/teff main.c ../jit/cache.c
  analysis/checks.c analysis/dataflow.c analysis/footprints.c analysis/host_calls.c analysis/intervals.c
  analysis/layouts.c analysis/member_notes.c analysis/origins.c analysis/report.c
  compose/chain.c compose/formula.c compose/request.c compose/tiles.c compose/variant.c
  cpu/bitcode.c cpu/image.c cpu/indices.c cpu/machine.c cpu/math.c cpu/strict.c cpu/variant.c
  ir/ir.c ir/optimizer.c ir/value_table.c ir/versions.c
  link/gather.c link/kernel_code.c link/library.c link/link.c link/shortcuts.c link/units.c
  lower/library_calls.c lower/lines.c lower/local_arrays.c lower/local_atomics.c lower/loops.c lower/offsets.c
  lower/printf.c lower/read_only.c lower/retarget.c lower/rounding.c lower/stack.c lower/type_layouts.c
  reach/accesses.c reach/helpers.c reach/names.c reach/places.c reach/points_to.c reach/reach.c reach/rewrite.c
  reach/variables.c
  target/targets.c
  vectorize/calls.c vectorize/control.c vectorize/costs.c vectorize/flow.c vectorize/linear.c vectorize/locals.c
  vectorize/memory.c vectorize/shapes.c vectorize/values.c vectorize/vectorize.c)
set(components nativecodegen)
if(TEFF_GPU_ENABLED)
  target_sources(teff-compiler PRIVATE
    target/nvptx/atomics.c target/nvptx/cycles.c target/nvptx/llvm_bugs.c target/nvptx/nvptx.c)
  target_compile_definitions(teff-compiler PRIVATE TEFF_HAS_NVPTX)
  list(APPEND components nvptxcodegen nvptxdesc nvptxinfo)
endif()
target_compile_definitions(teff-compiler PRIVATE TEFF_LIBRARY_FOLDER="${library_folder}")
target_include_directories(teff-compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(teff-compiler SYSTEM PRIVATE ${TEFF_LLVM_INCLUDE_DIR})
# LLVM 22 deprecates the global context, which suits a process that makes one image.
target_compile_options(teff-compiler PRIVATE -Wno-deprecated-declarations)
include(${CMAKE_CURRENT_SOURCE_DIR}/LinkLlvm.cmake)
teff_link_llvm(teff-compiler ${components})
install(TARGETS teff-compiler RUNTIME DESTINATION lib/teff)
set_property(GLOBAL PROPERTY TEFF_LINK_TOOLS ${PROJECT_BINARY_DIR}/lib/teff/teff-compiler)
