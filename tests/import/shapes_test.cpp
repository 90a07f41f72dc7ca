#include "import/mix/shapes.hpp"

#include <gmock/gmock.h>

namespace pgconc::import {
namespace {

Shape shape_numbered(std::uint64_t number) {
  return {
      {{std::make_shared<Form>(sql::Parts{{sql::FormPart::Kind::word, false, "delete"}}, number)}}};
}

TEST(Shapes, SamplesEveryPartOfALongLogAlike) {
  for (const std::size_t most_bytes : {std::size_t{1} << 30U, std::size_t{300'000}}) {
    Shapes shapes(most_bytes);
    const Shape shape = shape_numbered(1);
    for (int i = 0; i < 100'000; ++i) shapes.add({shape, std::to_string(i / 25'000)});
    Strings rows;
    for (const Row& row : shapes.ranked().front()->rows) rows.push_back(row.values);
    for (const char* quarter : {"0", "1", "2", "3"}) {
      const auto count = static_cast<double>(std::count(rows.begin(), rows.end(), quarter));
      EXPECT_NEAR(count / static_cast<double>(rows.size()), 0.25, 0.025) << most_bytes;
    }
  }
}

TEST(Shapes, ForgetsRareShapesButCountsThem) {
  Shapes shapes(100'000);
  const Shape frequent = shape_numbered(0);
  for (std::uint64_t i = 1; i <= 5000; ++i) {
    shapes.add({frequent, "a"});
    shapes.add({shape_numbered(i), "b"});
  }
  const std::vector<const Shapes::Group*> kept = shapes.ranked();
  EXPECT_LT(kept.size(), 500U);
  EXPECT_EQ(kept.front()->count, 5000);
  EXPECT_EQ(shapes.forgotten() + static_cast<std::int64_t>(kept.size()) - 1, 5000);
}

}  // namespace
}  // namespace pgconc::import
