# What a program's own macros, options and slips do to the headers.
foreach(script macros options slips stamp)
  teff_add_script_test(headers.${script} ${script}.py)
  set_property(TEST headers.${script} APPEND PROPERTY ENVIRONMENT
    TEFF_TEST_CLANG=$<$<BOOL:${TEFF_CLANG}>:${TEFF_CLANG}>)
endforeach()
