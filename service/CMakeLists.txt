levity_library(levity_service
  PUBLIC levity_adapters levity_channels levity_parsers levity_transformers
  PRIVATE spdlog::spdlog)

add_executable(levity main.cpp)
target_compile_definitions(levity PRIVATE LEVITY_VERSION="${PROJECT_VERSION}")
target_link_libraries(levity PRIVATE levity_service CLI11::CLI11)
levity_host(levity)
