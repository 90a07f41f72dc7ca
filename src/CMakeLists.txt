# A part is every source file in its folder. It may use only the parts that it links.
function(pgconc_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(pgconc_${name} STATIC ${sources})
  list(TRANSFORM part_USES PREPEND pgconc_)
  target_include_directories(pgconc_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(pgconc_${name} PUBLIC ${part_USES} PRIVATE fmt::fmt ${part_LIBRARIES})
endfunction()

pgconc_part(base LIBRARIES Threads::Threads)
pgconc_part(plan USES base)
pgconc_part(script USES base)
pgconc_part(results USES plan LIBRARIES Boost::headers nlohmann_json::nlohmann_json)
pgconc_part(analysis USES results)
pgconc_part(engine USES results LIBRARIES Boost::context PkgConfig::libpq Threads::Threads)
pgconc_part(report USES analysis LIBRARIES nlohmann_json::nlohmann_json PkgConfig::libzip
                                           PkgConfig::pugixml PkgConfig::xlsxwriter)
