# TEFF_ABI_ must change whenever the headers that a program shares with libteff do, comments and blanks aside.
file(READ ${CMAKE_CURRENT_LIST_DIR}/../../include/teff/detail/abi.h abi)
file(READ ${CMAKE_CURRENT_LIST_DIR}/../../include/teff/detail/gpu_abi.h gpu_abi)
string(REGEX REPLACE "TEFF_ABI_ = 0x[0-9a-f]+|/\\*[^*]*\\*+([^/*][^*]*\\*+)*/|[ \n\\\\]" "" code "${abi}${gpu_abi}")
string(SHA256 checksum "${code}")
string(SUBSTRING ${checksum} 0 7 checksum)
if(NOT abi MATCHES "TEFF_ABI_ = 0x${checksum} ")
  message(FATAL_ERROR "The ABI has changed: write TEFF_ABI_ = 0x${checksum} in include/teff/detail/abi.h")
endif()
