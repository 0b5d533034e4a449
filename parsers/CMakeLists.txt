levity_library(levity_parsers PUBLIC levity_engine PRIVATE ${CSV_LIBRARY})
