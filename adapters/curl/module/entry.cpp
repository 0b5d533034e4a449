#include <ctime>

#include "adapters/curl/module/handle.hpp"

namespace levity::curl {
namespace {

class Curl final : public Library {
 public:
  Curl() { curl_global_init(CURL_GLOBAL_DEFAULT); }

  std::optional<Url> locate(const std::string& reference, const std::string& base) const override {
    return curl::locate(reference, base);
  }

  std::optional<Time> parse_date(const std::string& text) const override {
    constexpr std::time_t kYear10000 = 253'402'300'800;
    const std::time_t seconds = curl_getdate(text.c_str(), nullptr);
    return seconds < 0 || seconds >= kYear10000 ? std::nullopt : std::optional(Time(std::chrono::seconds(seconds)));
  }

  std::unique_ptr<HttpSession> http(const Route& route) const override { return http_session(route); }
};

}  // namespace
}  // namespace levity::curl

extern "C" const void* levity_module() {
  static const levity::curl::Library* const library = new levity::curl::Curl;
  return library;
}
