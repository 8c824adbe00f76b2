# Fills the build tree's include folder with a link to each header, and with three more that are derived from
# their text. Sets TEFF_ABI_STAMP.
set(source ${PROJECT_SOURCE_DIR}/include)
set(folder ${PROJECT_BINARY_DIR}/include)
# The links must not replace the headers themselves.
if(IS_SYMLINK ${folder})
  file(REMOVE ${folder})
endif()
if(folder STREQUAL source)
  message(FATAL_ERROR "Teff cannot be built in its source folder; name another with cmake -B")
endif()

set(code)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${source} ${source}/*.h)
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH parent)
  file(MAKE_DIRECTORY ${folder}/${parent})
  file(CREATE_LINK ${source}/${header} ${folder}/${header} SYMBOLIC)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source}/${header})
  file(READ ${source}/${header} text)
  string(REGEX REPLACE "/\\*[^*]*\\*+([^/*][^*]*\\*+)*/" " " text "${text}")
  string(APPEND code "${text}")
endforeach()

function(teff_derive_header name text)
  file(CONFIGURE OUTPUT ${folder}/teff/detail/${name} CONTENT "/* Made by cmake/Headers.cmake. */\n${text}" @ONLY)
  cmake_path(GET name PARENT_PATH parent)
  install(FILES ${folder}/teff/detail/${name} DESTINATION include/teff/detail/${parent})
endfunction()

# Any header may describe something that a program shares with libteff, so the stamp is a checksum of them all,
# comments and blanks aside.
string(REGEX REPLACE "[ \n\\\\]+" "" tokens "${code}")
string(SHA256 TEFF_ABI_STAMP "${tokens}")
string(SUBSTRING ${TEFF_ABI_STAMP} 0 7 TEFF_ABI_STAMP)
teff_derive_header(abi/stamp.h "#define TEFF_ABI_ 0x${TEFF_ABI_STAMP}\n")

# The names that hide_macros.h hides: those with a small initial that are neither Teff's nor the language's. A name
# with a capital one is a macro's parameter, which no other macro can replace, or belongs to a system header.
string(REGEX REPLACE "\"([^\"\\\\\n]|\\\\.)*\"" " " code "${code}")
string(REGEX REPLACE "#include <[^>]*>" " " code "${code}")
string(REGEX MATCHALL "[A-Za-z0-9_]+" names "${code}")
list(FILTER names INCLUDE REGEX "^[a-z]")
list(FILTER names EXCLUDE REGEX "^teff_|_$|_t$")
list(REMOVE_DUPLICATES names)
list(REMOVE_ITEM names auto bool break case char const continue default defined do double else enum extern false
  float for if inline int long not nullptr offsetof return short signed sizeof static static_assert struct switch
  template typedef typename union unsigned void volatile while)
list(SORT names)
list(TRANSFORM names REPLACE "(.+)" "#pragma push_macro(\"\\1\")\n#undef \\1\n" OUTPUT_VARIABLE pushes)
list(TRANSFORM names REPLACE "(.+)" "#pragma pop_macro(\"\\1\")\n" OUTPUT_VARIABLE pops)
list(JOIN pushes "" pushes)
list(JOIN pops "" pops)
teff_derive_header(lib/pushed_names.h "${pushes}")
teff_derive_header(lib/popped_names.h "${pops}")
