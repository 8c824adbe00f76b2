# The toolchain of `make test-aarch64`, which sets up the environment that this needs.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR $ENV{TEFF_TEST_EMULATOR})
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES $ENV{PKG_CONFIG_SYSROOT_DIR}/usr/include/aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,$ENV{PKG_CONFIG_SYSROOT_DIR}/usr/lib/aarch64-linux-gnu)

# Nothing of the host's may be linked.
set(CMAKE_FIND_ROOT_PATH $ENV{PKG_CONFIG_SYSROOT_DIR} /usr/aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)
set(CMAKE_CXX_COMPILER NOTFOUND)
set(GFORTRAN OFF)
