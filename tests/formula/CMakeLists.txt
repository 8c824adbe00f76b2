foreach(topic evaluate fuzz grammar)
  teff_add_test(formula-${topic} ${topic}.c)
endforeach()

foreach(vectors baseline avx2)
  foreach(topic evaluate fuzz)
    add_test(NAME formula-${topic}.${vectors} COMMAND test-formula-${topic})
    set_tests_properties(formula-${topic}.${vectors} PROPERTIES ENVIRONMENT "TEFF_BACKEND=threads;TEFF_VECTORS=${vectors}")
  endforeach()
endforeach()

# A locale with a decimal comma. The test that needs it is skipped if it cannot be made.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales}/comma/LC_NUMERIC)
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i tr_TR -f ISO-8859-9 ${locales}/comma OUTPUT_QUIET ERROR_QUIET)
endif()
target_compile_definitions(test-formula-grammar PRIVATE "LOCALES=\"${locales}\"")

if(TEFF_EXAMPLES)
  add_test(NAME formula-heat COMMAND heat 16 40 heat.ppm "hypot(x-0.3, y-0.5) < 0.2 ? 100*z : 0")
  add_test(NAME formula-heat-malformed COMMAND heat 16 40 heat.ppm "2*(x+")
  set_tests_properties(formula-heat-malformed PROPERTIES PASS_REGULAR_EXPRESSION "heat: .*at character 6")
endif()
