levity_library(levity_adapters PUBLIC levity_engine PRIVATE levity_parsers OpenSSL::SSL)
