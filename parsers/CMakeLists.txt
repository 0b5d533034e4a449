levity_library(levity_parsers PUBLIC levity_engine PRIVATE Boost::json)
