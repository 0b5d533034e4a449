#include "adapters/file/source/markers.hpp"

#include <algorithm>
#include <filesystem>

namespace levity::file {
namespace {

/// What a marker for this file has before its ending.
std::vector<std::string> bases_of(const Listed& file) {
  std::filesystem::path name(file.name);
  if (!name.has_extension()) {
    return {file.name};
  }
  return {file.name, name.replace_extension()};
}

}  // namespace

Markers::Markers(const SourceSettings& settings, std::vector<Listed>& listing) : needed_(!settings.marker.empty()) {
  if (!needed_) {
    return;
  }
  for (const Listed& file : listing) {
    if (settings.is_marker(file.name)) {
      markers_[settings.base_of_marker(file.name)] = {file};
    }
  }
  std::erase_if(listing, [&](const Listed& file) { return settings.is_marker(file.name); });
  for (const Listed& file : listing) {
    for (const std::string& base : bases_of(file)) {
      if (const auto found = markers_.find(base); found != markers_.end()) {
        ++found->second.users;
      }
    }
  }
}

bool Markers::release(const Listed& file) const {
  return !needed_ ||
         std::ranges::any_of(bases_of(file), [this](const std::string& base) { return markers_.contains(base); });
}

std::vector<Listed> Markers::spent_by(const Listed& file) {
  std::vector<Listed> spent;
  for (const std::string& base : bases_of(file)) {
    if (const auto found = markers_.find(base); found != markers_.end() && --found->second.users == 0) {
      spent.push_back(found->second.file);
    }
  }
  return spent;
}

}  // namespace levity::file
