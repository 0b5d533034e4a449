#include "adapters/file/settings.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "adapters/file/file_name.hpp"
#include "engine/support/file.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;

/// `name-2.hl7` and so on. The first is the name itself.
fs::path numbered(const fs::path& path, int number) {
  if (number == 1) {
    return path;
  }
  return path.parent_path() / fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string());
}

}  // namespace

fs::path Settings::path_for(const Context& context) const {
  fs::path result;
  path.fill(context, [&](Pieces pieces) { result = fs::absolute(root / path_from(pieces)); });
  return result;
}

void Settings::prepare(const fs::path& folder) const {
  create_folder(folder, permissions | (permissions & 0444U) >> 2U | S_IRWXU);
}

fs::path Settings::draft_for(const fs::path& file, std::uint64_t tag) const {
  return fs::absolute(staging.value_or(file.parent_path())) / fmt::format(".levity-{:016x}.tmp", tag);
}

std::optional<fs::path> Settings::choose_name(const fs::path& file, FunctionRef<bool(const fs::path&)> take) const {
  constexpr int kMostNumbered = 10'000;
  for (int number = 1; number <= (exists == "number" ? kMostNumbered : 1); ++number) {
    if (fs::path name = numbered(file, number); take(name)) {
      return name;
    }
  }
  return std::nullopt;
}

}  // namespace levity::file
