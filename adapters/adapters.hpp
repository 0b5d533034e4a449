#pragma once

#include "engine/registry.hpp"

namespace levity::adapters {

SourceComponent channel_source();
DestinationComponent channel_destination();
SourceComponent mllp_source();
SourceComponent file_source();
SourceComponent schedule_source();
SourceComponent http_source();
DestinationComponent mllp_destination();
SourceComponent tcp_source();
DestinationComponent tcp_destination();
DestinationComponent file_destination();
DestinationComponent http_destination();
SourceComponent http_poll_source();
SourceComponent http_stream_source();

ResourceComponent databases();
SourceComponent database_source();
DestinationComponent database_destination();

}  // namespace levity::adapters
