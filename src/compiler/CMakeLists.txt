find_library(LIBIBERTY iberty REQUIRED)

add_library(compiler STATIC command.c invocation.c toolchain.c)
target_link_libraries(compiler PUBLIC base ${LIBIBERTY})

function(ufo_compiler name variable default)
  add_executable(${name} main.c)
  target_compile_definitions(${name} PRIVATE
    TOOL_NAME="${name}" COMPILER_VARIABLE="${variable}" DEFAULT_COMPILER="${default}")
  target_link_libraries(${name} compiler)
  install(TARGETS ${name} DESTINATION bin)
endfunction()
ufo_compiler(ufo-cc UFO_CC cc)
ufo_compiler(ufo-c++ UFO_CXX c++)

foreach(file gcc.specs libstdc++/bits/c++config.h)
  configure_file(support/${file} ${UFO_LIBRARY_DIRECTORY}/${file} COPYONLY)
endforeach()
install(DIRECTORY support/ DESTINATION lib/ufo)
