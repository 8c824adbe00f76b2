# The compiler and its device library. Sets TEFF_GPU_ENABLED.
option(TEFF_GPU "Have teffcc make GPU code; needs LLVM 19, clang 19 and the CUDA toolkit's libdevice" ON)
include(${CMAKE_CURRENT_SOURCE_DIR}/FindGpuTools.cmake)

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
if(NOT TEFF_GPU_ENABLED)
  return()
endif()

# Each part of the device library may use only those after it.
set(tool_folder ${PROJECT_BINARY_DIR}/lib/teff)
set(library)
file(MAKE_DIRECTORY ${tool_folder})
function(teff_add_device_part path)
  cmake_path(GET path FILENAME name)
  add_custom_command(OUTPUT ${tool_folder}/${name}.bc
    COMMAND ${TEFF_CLANG} ${ARGN} -O2 -Xclang -disable-llvm-passes -fno-builtin -fno-math-errno -Wall -Wextra
            -U_FORTIFY_SOURCE -D_GNU_SOURCE -I${PROJECT_BINARY_DIR}/include -emit-llvm
            -MD -MF ${CMAKE_CURRENT_BINARY_DIR}/${name}.d
            -c ${CMAKE_CURRENT_SOURCE_DIR}/device/${path}.c -o ${tool_folder}/${name}.bc
    DEPENDS device/${path}.c DEPFILE ${CMAKE_CURRENT_BINARY_DIR}/${name}.d VERBATIM)
  set(library ${library} ${name}.bc PARENT_SCOPE)
endfunction()
foreach(part complex math format string memory int128 openmp output)
  teff_add_device_part(${part} -ffp-contract=off)
endforeach()
teff_add_device_part(../target/nvptx/primitives
  --target=nvptx64-nvidia-cuda -march=sm_70 -Xclang -target-feature -Xclang +ptx77)
configure_file(${TEFF_LIBDEVICE} ${tool_folder}/libdevice.bc COPYONLY)
list(APPEND library libdevice.bc)

list(JOIN library "\",\"" library_names)
list(TRANSFORM library PREPEND ${tool_folder}/)
add_custom_target(teff_device_library DEPENDS ${library})

teff_add_tool(teff-lower lib/teff
  target/nvptx/atomics.c link/cache.c analysis/checks.c target/nvptx/cycles.c link/gather.c analysis/host_calls.c lower/image.c
  ir/ir.c analysis/layouts.c lower/library_calls.c lower/lines.c lower/loops.c lower/local_arrays.c
  lower/local_atomics.c main.c analysis/member_notes.c analysis/origins.c lower/printf.c link/program.c
  lower/read_only.c analysis/report.c lower/retarget.c lower/stack.c)
target_compile_definitions(teff-lower PRIVATE TEFF_DEVICE_LIBRARY="${library_names}")
target_include_directories(teff-lower SYSTEM PRIVATE ${TEFF_LLVM_INCLUDE_DIR})
target_link_libraries(teff-lower PRIVATE ${TEFF_LLVM_LIBRARY} ${CMAKE_DL_LIBS})
set_target_properties(teff-lower PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_property(GLOBAL PROPERTY TEFF_LINK_TOOLS ${tool_folder}/teff-lower ${library})
