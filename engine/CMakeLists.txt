levity_library(levity_engine
  PUBLIC fmt::fmt Boost::headers Threads::Threads
  PRIVATE Boost::json date::date-tz ICU::uc ICU::i18n OpenSSL::Crypto SQLite::SQLite3 ${RE2_LIBRARY} ${XXHASH_LIBRARY})
