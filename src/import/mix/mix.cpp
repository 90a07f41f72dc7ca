#include "mix.hpp"

#include "joiner.hpp"

namespace pgconc::import {

LoggedMix make_mix(const LogOptions& options,
                   const std::function<history::LogSigns(const history::EventSink&)>& read) {
  LoggedMix mix;
  Joiner joiner([&](const history::SentTransaction& operation, bool writes) {
    mix.shapes.add(operation);
    if (writes) mix.opening.add(operation);
  });
  const auto add = [&](const history::SentTransaction& sent) {
    if (sent.reason) return mix.left_out.add(*sent.reason, sent.shape, 1, sent.lacks_steps);
    joiner.add(sent);
  };
  static_cast<history::Overview&>(mix) = history::read_transactions(
      [&](const history::EventSink& sink) { mix.log = read(sink); }, options.filter, add);
  joiner.finish();
  mix.share = options.share.value_or(1);
  diagnose(options, mix);
  return mix;
}

std::shared_ptr<const LoggedMix> read_logs(const LogOptions& options) {
  return std::make_shared<LoggedMix>(make_mix(
      options, [&](const history::EventSink& sink) { return history::read_logs(options, sink); }));
}

}  // namespace pgconc::import
