find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/system/")
add_executable(levity-tests ${sources})
target_link_libraries(levity-tests PRIVATE levity_service GTest::gmock_main)
levity_host(levity-tests)
# Optimising the tests themselves would only make them slow to compile.
target_compile_options(levity-tests PRIVATE -O0 -U_FORTIFY_SOURCE)
levity_precompile(levity-tests <gmock/gmock.h> <gtest/gtest.h>)

add_test(NAME unit COMMAND levity-tests)

# The system tests preload this. A sanitizer's runtime is in the program, and must not come a second time.
add_library(levity-disk-faults MODULE system/disk_faults.cpp)
target_compile_options(levity-disk-faults PRIVATE -fno-sanitize=all)
target_link_options(levity-disk-faults PRIVATE -fno-sanitize=all)
set_target_properties(levity-disk-faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
