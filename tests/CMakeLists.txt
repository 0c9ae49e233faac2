pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# unit/LAYER/NAME_test.c is one cmocka program, linked with its layer and the folder's other files.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/*_test.c)
foreach(source ${unit_tests})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME layer)
  cmake_path(GET source STEM stem)
  file(GLOB support CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER support EXCLUDE REGEX "_test\\.c$")
  add_executable(${layer}_${stem} ${source} ${support})
  set_target_properties(${layer}_${stem} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${layer}_${stem} ${layer} PkgConfig::CMOCKA)
  add_test(NAME unit.${layer}.${stem} COMMAND ${layer}_${stem})
endforeach()

# e2e/test_NAME.py is one unittest module, run with the built tools first on PATH.
file(GLOB e2e_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script ${e2e_tests})
  cmake_path(GET script STEM stem)
  add_test(NAME e2e.${stem} COMMAND ${Python3_EXECUTABLE} -B -m unittest ${stem}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  set_tests_properties(e2e.${stem} PROPERTIES TIMEOUT 600
    ENVIRONMENT "PATH=${PROJECT_BINARY_DIR}/bin:$ENV{PATH}")
endforeach()
