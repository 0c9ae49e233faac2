# cmake --toolchain PREFIX/lib/cmake/ufo/ufo-toolchain.cmake: builds a project with ufo's compilers.
get_filename_component(ufo_bin "${CMAKE_CURRENT_LIST_DIR}/../../../bin" REALPATH)
set(CMAKE_C_COMPILER "${ufo_bin}/ufo-cc")
set(CMAKE_CXX_COMPILER "${ufo_bin}/ufo-c++")
set(ufo_DIR "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "ufo's CMake package")
