#include "adapters/file/file_name.hpp"

#include <fmt/format.h>

#include <utility>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::file {
namespace {

/// The name that is being written: all after the last slash.
std::string_view last_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool only_dots(std::string_view name) { return name.find_first_not_of('.') == std::string_view::npos; }

}  // namespace

std::filesystem::path path_from(Pieces pieces) {
  std::string path;
  bool name_has_value = false;
  const auto end_name = [&] {
    if (std::exchange(name_has_value, false) && only_dots(last_name(path))) {
      throw Fault("a name in the file's path is empty", quote(path));
    }
  };
  for (const Piece& piece : pieces) {
    for (const char c : piece.literal) {
      if (c == '/') {
        end_name();
      } else if (c == '.' && name_has_value && last_name(path).empty()) {
        throw Fault("the file's name would be empty before its dot", quote(path + std::string(piece.literal)));
      }
      path += c;
    }
    const std::optional<Value>& value = piece.value;
    if (!value) {
      continue;
    }
    const std::string text = value->text();
    name_has_value = true;
    for (const char c : text) {
      const bool special = c == '/' || c == '\\' || c == '%' || c == '\x7F' || static_cast<unsigned char>(c) < ' ' ||
                           (c == '.' && only_dots(last_name(path)));
      path += special ? fmt::format("%{:02X}", c) : std::string(1, c);
    }
  }
  end_name();
  return path;
}

}  // namespace levity::file
