#pragma once

#include <string>
#include <vector>

#include "adapters/file/envelope.hpp"
#include "adapters/file/schedule.hpp"
#include "adapters/file/settings.hpp"
#include "engine/options.hpp"

namespace levity::file {

/// The option `batch`.
struct BatchSettings {
  /// The names under which templates find what there is to know of their batch.
  struct Variables {
    std::string count;
    std::string number;
    std::string id;
    std::string opened;
  };

  Schedule schedule;
  Wrapping wrapping;
  NamedTemplates totals;
  Variables variables;
  /// Changes with anything that decides what a batch's file holds, is called, or when it closes.
  std::uint64_t version = 0;
};

OptionSpec batch_option();

/// From the members of `batch`. Throws OptionFault.
BatchSettings batch_settings_from(const Options& options, const Settings& settings);

}  // namespace levity::file
