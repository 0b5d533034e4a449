cmake_minimum_required(VERSION 3.25)
project(levity VERSION 0.1.0 LANGUAGES CXX)

option(LEVITY_TESTS "Build the tests and benchmarks" OFF)
set(LEVITY_SANITIZE "" CACHE STRING "The value for -fsanitize, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Hl7Definitions.cmake)
include(cmake/Libraries.cmake)

add_subdirectory(engine)
add_subdirectory(parsers)
add_subdirectory(transformers)
add_subdirectory(adapters)
add_subdirectory(channels)
add_subdirectory(service)

if(LEVITY_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

install(TARGETS levity)
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/levity/example
  PATTERN data EXCLUDE PATTERN in EXCLUDE PATTERN out EXCLUDE)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
