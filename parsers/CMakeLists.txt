levity_library(levity_parsers PUBLIC levity_engine PRIVATE Boost::json)
levity_embed_hl7_definitions(levity_parsers)
levity_module(xml xml XalanC::XalanC XercesC::XercesC ICU::uc)
