#pragma once

#include <string>
#include <vector>

#include "adapters/database/pool.hpp"
#include "engine/options.hpp"

namespace levity::database {

/// The options by which a component says which database it uses: a name from levity.yaml, or a URL of its own.
std::vector<OptionSpec> pool_specs();
/// It opens nothing. Throws OptionFault.
PoolPtr pool_from(const Options& options);

/// From an option of the type kTexts, which may be absent. Throws OptionFault.
std::vector<StatementPtr> statements_from(const Options& options, const std::string& option, Dialect dialect);

/// Throws OptionFault unless `given` has just the names that the statements of `option` use. `giver` is its own option.
void check_names(const std::vector<StatementPtr>& statements, const std::string& option,
                 const std::vector<std::string>& given, const std::string& giver);

/// For each statement a call, whose values `value_of` gives by name.
std::vector<Call> calls_with(const std::vector<StatementPtr>& statements,
                             FunctionRef<const Field&(const std::string& name)> value_of);

}  // namespace levity::database
