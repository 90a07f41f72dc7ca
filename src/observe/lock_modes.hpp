#pragma once

#include <string>

#include "pgconc/base/text.hpp"

namespace pgconc::observe {

/// "ShareRowExclusiveLock", as pg_locks has it, is "SHARE ROW EXCLUSIVE".
inline std::string lock_mode_words(std::string_view mode) {
  std::string words;
  for (const char c : mode.substr(0, mode.rfind("Lock"))) {
    if (c < 'a' && !words.empty()) words += ' ';
    words += c < 'a' ? c : static_cast<char>(c - 'a' + 'A');
  }
  return words;
}

}  // namespace pgconc::observe
