# Installs Teff so that it can be moved afterwards. The folders' names are fixed, because teffcc finds the
# rest from its own place.
include(CMakePackageConfigHelpers)
set(package lib/cmake/Teff)
set(generated ${PROJECT_BINARY_DIR}/package)

install(TARGETS teff teff_static EXPORT TeffTargets
  LIBRARY DESTINATION lib ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS teffcc teff-info RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION include)
install(FILES ${PROJECT_SOURCE_DIR}/tools/teff-gdb.py DESTINATION share/teff)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples/heat DESTINATION share/teff/examples
  FILES_MATCHING PATTERN *.c PATTERN *.h)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/teff OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/teff)

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/TeffConfig.cmake.in ${generated}/TeffConfig.cmake
  INSTALL_DESTINATION ${package} NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${generated}/TeffConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT TeffTargets NAMESPACE Teff:: DESTINATION ${package})
install(FILES ${generated}/TeffConfig.cmake ${generated}/TeffConfigVersion.cmake
  ${CMAKE_CURRENT_LIST_DIR}/TeffEnable.cmake DESTINATION ${package})

foreach(name teff.pc teff-shared.pc)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${name}.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name} DESTINATION lib/pkgconfig)
endforeach()
