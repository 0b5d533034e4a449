#include "adapters/file/source/place.hpp"

#include <fmt/format.h>

#include <sstream>

namespace levity::file {

std::optional<Place> Place::from(const std::optional<std::string>& value) {
  if (!value) {
    return std::nullopt;
  }
  Place place;
  std::istringstream stream(*value);
  stream >> place.stamp.inode >> place.stamp.born >> place.stamp.size >> place.stamp.modified;
  stream >> place.rows >> place.sum >> place.sum_before >> place.complete >> place.missing;
  return stream ? std::optional(place) : std::nullopt;
}

Bookmark Place::bookmark(const std::string& name) const {
  return {key_of(name), fmt::format("{} {} {} {} {} {} {} {:d} {:d}", stamp.inode, stamp.born, stamp.size,
                                    stamp.modified, rows, sum, sum_before, complete, missing)};
}

bool Place::is_in(const Stamp& now) const {
  const bool unchanged = now.size == stamp.size && now.modified == stamp.modified;
  if (now.inode != stamp.inode || now.born != stamp.born) {
    return unchanged && !complete;  // A share that is mounted again can give its files new inodes.
  }
  return unchanged || now.size > stamp.size || !complete;
}

}  // namespace levity::file
