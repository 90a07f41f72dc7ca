#pragma once

#include "dump_text.hpp"
#include "load_errors.hpp"

namespace pgconc::lab {

/// Decides which errors a load may go on after: those of statements whose absence cannot change
/// what a script does, except to make it fail.
class ErrorPolicy {
 public:
  /// `file` is the source's name.
  ErrorPolicy(std::string file, DumpSummary summary, int server_major, bool is_throwaway);

  /// An extension that the load does not even try to create.
  void leave_out(const std::string& extension);

  /// Whether the load may go on. If the user should know of the error, it joins `warnings`.
  bool forgives(const LoadError& error);
  /// They go into results files, so they hold no text from rows.
  Strings warnings() const;
  /// The forgiven GRANT and REVOKE statements, of which some parts may still work.
  const Strings& failed_grants() const { return failed_grants_; }

  /// Throws a `RunError` with the place, the cause and any remedy. The cause may be an earlier
  /// error that was forgiven.
  [[noreturn]] void fail(const LoadError& error) const;
  /// For a load that rolled a transaction back. Throws if a forgiven error may be why.
  void fail_if_any_forgiven() const;

 private:
  bool forgives_lack_of_feature(const LoadError& error);
  bool forgives_lack_of_extension(const LoadError& error);
  bool forgives_side_matter(const LoadError& error);
  /// Adds a warning, and returns true.
  bool skip(const LoadError& error, const std::string& reason = "");
  std::string place_of(const LoadError& error) const;
  std::string located(const LoadError& error) const;
  std::string remedy_for(const LoadError& error) const;

  std::string file_;
  DumpSummary summary_;
  int server_major_;
  bool is_throwaway_;
  Strings lacked_features_;
  Strings lacked_extensions_;
  Strings extension_errors_;  ///< why each is lacking, with the remedy
  Strings skipped_;
  Strings failed_grants_;
  std::optional<LoadError> latest_forgiven_;
};

}  // namespace pgconc::lab
