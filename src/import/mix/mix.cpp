#include "mix.hpp"

namespace pgconc::import {

Mix make_mix(const LogOptions& options,
             const std::function<history::LogSigns(const history::EventSink&)>& read) {
  Mix mix;
  const auto add = [&](const history::SentTransaction& sent) {
    if (sent.reason) return mix.left_out.add(*sent.reason, sent.shape, 1, sent.lacks_steps);
    mix.shapes.add(sent);
  };
  static_cast<history::Overview&>(mix) = history::read_transactions(
      [&](const history::EventSink& sink) { mix.log = read(sink); }, options.filter, add);
  mix.share = options.share.value_or(1);
  diagnose(options, mix);
  return mix;
}

std::shared_ptr<const Mix> read_logs(const LogOptions& options) {
  return std::make_shared<Mix>(make_mix(
      options, [&](const history::EventSink& sink) { return history::read_logs(options, sink); }));
}

}  // namespace pgconc::import
