find_package(benchmark REQUIRED)

add_executable(levity-bench hl7.cpp)
target_compile_definitions(levity-bench PRIVATE LEVITY_BENCH_MESSAGE="${CMAKE_CURRENT_SOURCE_DIR}/result.hl7")
target_link_libraries(levity-bench PRIVATE levity_parsers benchmark::benchmark_main)

add_executable(levity-intake-load intake_load.cpp)
target_link_libraries(levity-intake-load PRIVATE fmt::fmt)
