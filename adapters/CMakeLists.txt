levity_library(levity_adapters PUBLIC levity_engine PRIVATE levity_parsers OpenSSL::SSL)

levity_module(sqlite database/sqlite ${SOCI_LIBRARY} ${SOCI_SQLITE_LIBRARY} SQLite::SQLite3)
levity_module(postgresql database/postgresql ${SOCI_LIBRARY} ${SOCI_POSTGRESQL_LIBRARY} PostgreSQL::PostgreSQL
  OpenSSL::Crypto)
levity_module(mariadb database/mariadb ${MARIADB_LIBRARY})
target_include_directories(levity-mariadb SYSTEM PRIVATE ${MARIADB_INCLUDE_DIR})
levity_module(odbc database/odbc ODBC::ODBC)
levity_module(curl curl CURL::libcurl OpenSSL::Crypto ZLIB::ZLIB)

# SOCI does not export the types of its back ends, which this check would need.
foreach(module levity-sqlite levity-postgresql)
  target_compile_options(${module} PRIVATE -fno-sanitize=vptr)
endforeach()
