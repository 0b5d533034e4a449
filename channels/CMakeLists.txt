levity_library(levity_channels PUBLIC levity_engine PRIVATE yaml-cpp)
