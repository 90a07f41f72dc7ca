#pragma once

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#define PGCONC_KEY(depth, data, member) io(BOOST_PP_STRINGIZE(member), object.member);
/// Members of `object` that are named as their keys, and that a reader may miss.
#define PGCONC_KEYS(...) BOOST_PP_SEQ_FOR_EACH(PGCONC_KEY, , BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))
/// A struct that has no others.
#define PGCONC_PLAIN(Type, ...)     \
  template <typename Io>            \
  void keys(Io& io, Type& object) { \
    PGCONC_KEYS(__VA_ARGS__);       \
  }
