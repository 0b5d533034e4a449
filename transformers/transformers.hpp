#pragma once

#include <string>
#include <vector>

#include "engine/registry.hpp"

namespace levity::transformers {

StepComponent filter();
StepComponent set();
StepComponent erase();
StepComponent insert();
StepComponent renumber();
StepComponent map();
StepComponent each();
StepComponent choose();
StepComponent split();
StepComponent build(const std::vector<FormatComponent>& formats);
StepComponent convert();
StepComponent use();
StepComponent dedupe();
StepComponent validate();
StepComponent xsd();
StepComponent xslt();

}  // namespace levity::transformers
