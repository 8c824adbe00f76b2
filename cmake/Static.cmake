# libteff.a, the target Teff::static. It holds one object, partially linked from those of libteff.so, so that its
# internal names can be made local and its GPU code is ready.
set(staging ${PROJECT_BINARY_DIR}/static)
file(MAKE_DIRECTORY ${staging})
file(CONFIGURE OUTPUT ${staging}/mark CONTENT "teff")

separate_arguments(link_options UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS}")
if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU")
  list(APPEND link_options -fno-sanitize=all) # clang would add the sanitizers' runtimes.
elseif(CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 9)
  # The archive must hold machine code, which any compiler can link.
  list(APPEND link_options -flinker-output=nolto-rel -flto-partition=one)
endif()
# -d gives common symbols their storage, without which they cannot be made local.
set(partial_link -r -nostdlib -Wl,-d)
set(add_gpu_code ${CMAKE_COMMAND} -E copy ${staging}/joined.o ${staging}/complete.o)
if(TEFF_LLVM_ENABLED)
  separate_arguments(compiler_words UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1}")
  set(add_gpu_code $<TARGET_FILE:teffcc> --teff-runtime --teff-launch ${CMAKE_C_COMPILER} ${compiler_words} ${partial_link}
    ${staging}/joined.o -o ${staging}/complete.o)
endif()
# A shared library's constructors run before the program's. Priority 100 is the last before those open to users.
# The new section tells teffcc that a program holds Teff. Depending on libteff.so lets this use its cached GPU code.
add_custom_command(OUTPUT ${staging}/teff.o
  COMMAND ${CMAKE_C_COMPILER} ${link_options} -fPIC ${partial_link} $<TARGET_OBJECTS:teff> -o ${staging}/joined.o
  COMMAND ${add_gpu_code}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden --rename-section .init_array=.init_array.00100
          --add-section .teff_runtime=${staging}/mark ${staging}/complete.o ${staging}/teff.o
  DEPENDS teff COMMAND_EXPAND_LISTS VERBATIM)

add_library(teff_static STATIC ${staging}/teff.o)
add_library(Teff::static ALIAS teff_static)
set_target_properties(teff_static PROPERTIES
  LINKER_LANGUAGE C OUTPUT_NAME teff EXPORT_NAME static ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(teff_static INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)

# One list of flags serves programs that link hwloc dynamically and those that are fully static.
set(needed_flags ${HWLOC_STATIC_LDFLAGS} -lm -ldl -lpthread)
list(TRANSFORM needed_flags REPLACE "^-pthread$" -lpthread)
find_file(TEFF_HWLOC_ARCHIVE libhwloc.a PATHS ${HWLOC_STATIC_LIBRARY_DIRS} ${HWLOC_LIBDIR} NO_DEFAULT_PATH
  NO_CMAKE_FIND_ROOT_PATH)
find_library(TEFF_UDEV_ARCHIVE libudev.a)
if(NOT TEFF_HWLOC_ARCHIVE)
  set(needed_flags ${HWLOC_LDFLAGS} -lm -ldl -lpthread)
elseif("-ludev" IN_LIST needed_flags AND NOT TEFF_UDEV_ARCHIVE)
  # Distributions ship an archive of hwloc that needs udev, but none of udev. A static link takes these stubs, and
  # any other takes the empty linker script beside them.
  list(TRANSFORM needed_flags REPLACE "^-ludev$" -lteff_no_udev)
  add_library(teff_no_udev STATIC ${PROJECT_SOURCE_DIR}/src/static/no_udev.c)
  set_target_properties(teff_no_udev PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  teff_strict_warnings(teff_no_udev)
  add_dependencies(teff_static teff_no_udev)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/libteff_no_udev.so
    CONTENT "/* GNU ld script\n   A shared hwloc brings its own udev. */\nINPUT(-lhwloc)\n")
  install(FILES $<TARGET_FILE:teff_no_udev> ${PROJECT_BINARY_DIR}/lib/libteff_no_udev.so DESTINATION lib)
  target_link_directories(teff_static INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/lib> $<INSTALL_INTERFACE:lib>)
endif()
target_link_libraries(teff_static INTERFACE ${needed_flags})

list(JOIN needed_flags " " TEFF_STATIC_DEPENDENCIES)
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/teffcc/link.c TARGET_DIRECTORY teffcc APPEND PROPERTY
  COMPILE_DEFINITIONS TEFF_STATIC_DEPENDENCIES="${TEFF_STATIC_DEPENDENCIES}" TEFF_HWLOC_ARCHIVE="${TEFF_HWLOC_ARCHIVE}")
