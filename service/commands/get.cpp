#include "channels/config/workspace.hpp"
#include "engine/support/text.hpp"
#include "service/inputs.hpp"
#include "service/loading.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

Expression compile(const std::string& text, const Registry& registry) {
  config::Diagnostics unused;
  config::Workspace workspace(".", process_variable, unused);
  try {
    const Names names = workspace.names(registry);
    if (!text.starts_with("${")) {
      return compile_expression(text, names);
    }
    return Expression([compiled = Template(text, names)](const Context& context) { return compiled.value(context); });
  } catch (const SyntaxFault& fault) {
    const config::Place place{std::make_shared<const config::SourceFile>("expression", "", text), fault.offset()};
    throw UsageError(std::string(trim(config::Diagnostic{place, fault.cause(), fault.detail()}.render())));
  }
}

int get(const Arguments& arguments, const Registry& registry) {
  const Expression expression = compile(arguments.one("EXPRESSION"), registry);
  const CharsetRules charsets = charsets_from(arguments);
  const bool json = arguments.has("--json");
  const Zone zone;
  return for_each_input(
      arguments, formats_from(arguments, registry), charsets,
      [&](const Input& input) {
        Message message{input.format.parse(input.received.content, charsets)};
        Run run{input.received, zone};
        const Value value = expression({message, run});
        const bool structured = json || value.is<Value::List>() || value.is<Value::Object>() || value.is<Value::Null>();
        print((structured ? value.json() : one_line(value.text())) + '\n');
      },
      Visits::kIndependent);
}

}  // namespace

Command get_command() {
  return {"get", "Print an expression's value for each message, one line each.",
          std::vector<Parameter>{
              {"EXPRESSION", "Such as PID-5.1 or $.name. A list prints as JSON, and a line end in text as `\\n`."}} +
              input_parameters() + std::vector<Parameter>{{"--json", "Print every value as JSON."}},
          get};
}

}  // namespace levity::cli
