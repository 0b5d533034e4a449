find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/system/")
add_executable(levity-tests ${sources})
target_link_libraries(levity-tests PRIVATE levity_service GTest::gmock_main)
# Optimising the tests themselves would only make them slow to compile.
target_compile_options(levity-tests PRIVATE -O0 -U_FORTIFY_SOURCE)
levity_precompile(levity-tests <gmock/gmock.h> <gtest/gtest.h>)

add_test(NAME unit COMMAND levity-tests)
