#include "engine/document.hpp"

namespace levity {

std::string Document::entry(std::string_view /*start*/) {
  const Bytes content = bytes();
  return content->ends_with('\n') ? *content : *content + '\n';
}

}  // namespace levity
