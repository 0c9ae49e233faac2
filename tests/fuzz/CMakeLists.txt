# NAME_fuzz.c is a libFuzzer target if UFO_SANITIZE has fuzzer-no-link, and otherwise a test that
# goes through inputs/NAME.
add_library(fuzz STATIC fuzz.c)
target_link_libraries(fuzz PUBLIC prove)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH tests_folder)
target_compile_definitions(fuzz PUBLIC TESTS_FOLDER="${tests_folder}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(name binary text suppressions report)
  add_executable(${name}_fuzz ${name}_fuzz.c)
  target_link_libraries(${name}_fuzz fuzz)
  if(UFO_SANITIZE MATCHES fuzzer)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name}_fuzz PRIVATE main.c)
    add_test(NAME fuzz.${name} COMMAND ${name}_fuzz ${CMAKE_CURRENT_SOURCE_DIR}/inputs/${name})
  endif()
endforeach()
