# A part is every source file in its folder. It may use only the parts that it links.
function(pgconc_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/module/[^/]*$")
  add_library(pgconc_${name} STATIC ${sources})
  # By folder, so that a new file cannot make two old ones clash.
  set_target_properties(pgconc_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  list(TRANSFORM part_USES PREPEND pgconc_)
  target_include_directories(pgconc_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(pgconc_${name} PUBLIC ${part_USES} PRIVATE fmt::fmt ${part_LIBRARIES})
endfunction()

# Compiles the files of a folder into a part, where `function()` returns them.
function(pgconc_embed part function folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
  # The list is part of the command, so that removing a file also rebuilds.
  string(MD5 listing "${files}")
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DOUTPUT=${output} -DNAMESPACE=pgconc::${part}
            -DFUNCTION=${function} -DLISTING=${listing} -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)
  target_sources(pgconc_${part} PRIVATE ${output})
endfunction()

pgconc_part(base LIBRARIES Threads::Threads)
pgconc_part(plan USES base)
pgconc_part(sql USES base)
pgconc_part(script USES sql)
pgconc_part(results USES plan sql LIBRARIES Boost::headers nlohmann_json::nlohmann_json)
pgconc_part(analysis USES results sql)
# Boost.Math would compute in long double, which is several times as slow.
foreach(part results analysis)
  target_compile_definitions(pgconc_${part} PRIVATE BOOST_MATH_PROMOTE_DOUBLE_POLICY=false)
endforeach()
pgconc_part(pq USES base
            LIBRARIES PkgConfig::libpq PkgConfig::libssl Threads::Threads ${CMAKE_DL_LIBS})
pgconc_part(wire USES base LIBRARIES Boost::headers)
pgconc_part(engine USES pq wire results script
            LIBRARIES Boost::context PkgConfig::libpq Threads::Threads)
if(liburing_FOUND)
  target_link_libraries(pgconc_engine PRIVATE PkgConfig::liburing)
  set_source_files_properties(engine/schedulers/ring.cpp PROPERTIES
                              COMPILE_DEFINITIONS PGCONC_IO_URING)
endif()
pgconc_part(report USES analysis script
            LIBRARIES nlohmann_json::nlohmann_json PkgConfig::libzip PkgConfig::pugixml
                      PkgConfig::xlsxwriter)
pgconc_part(db USES pq results script LIBRARIES PkgConfig::libpqxx PkgConfig::libpq)
pgconc_part(lab USES db LIBRARIES PkgConfig::libpq Threads::Threads)

# The throwaway server preloads this, and has no sanitizer's runtime. pgconc carries a copy.
add_library(slow_disk MODULE slow_disk/library.cpp)
target_include_directories(slow_disk PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(slow_disk PRIVATE -O2 -fno-sanitize=all -fno-exceptions -fvisibility=hidden)
target_link_options(slow_disk PRIVATE -fno-sanitize=all LINKER:--as-needed)
set(slow_disk_library ${CMAKE_CURRENT_BINARY_DIR}/libslow_disk.so)
add_dependencies(pgconc_lab slow_disk)
set_source_files_properties(lab/slow_disk.cpp PROPERTIES OBJECT_DEPENDS ${slow_disk_library}
                            COMPILE_DEFINITIONS PGCONC_SLOW_DISK_LIBRARY="${slow_disk_library}")

pgconc_part(workloads USES script engine db LIBRARIES tomlplusplus::tomlplusplus)
pgconc_embed(workloads sql_files ${PROJECT_SOURCE_DIR}/sql)
pgconc_part(observe USES db results LIBRARIES Threads::Threads)
pgconc_part(site USES lab results)
pgconc_part(app USES db wire LIBRARIES Boost::headers nlohmann_json::nlohmann_json Threads::Threads)
pgconc_part(explore USES workloads site app
            LIBRARIES nlohmann_json::nlohmann_json PkgConfig::libpq Threads::Threads)
pgconc_part(bench USES explore observe LIBRARIES PkgConfig::libpq)
set_source_files_properties(bench/environment.cpp PROPERTIES
                            COMPILE_DEFINITIONS PGCONC_VERSION="${PROJECT_VERSION}")
pgconc_part(history USES sql LIBRARIES ZLIB::ZLIB)
pgconc_part(import USES db history LIBRARIES ZLIB::ZLIB tomlplusplus::tomlplusplus)
pgconc_part(cli USES bench import analysis report LIBRARIES CLI11::CLI11 spdlog::spdlog
                                                     tomlplusplus::tomlplusplus)
pgconc_embed(cli study_files ${CMAKE_CURRENT_SOURCE_DIR}/cli/studies)

# Nothing in these is timed, and optimizing them fully would make the first build much longer.
foreach(part analysis bench cli db explore report site)
  target_compile_options(pgconc_${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# Every byte of a log goes through these.
foreach(part sql history)
  target_compile_options(pgconc_${part} PRIVATE $<$<CONFIG:Release>:-O3 -fno-plt>)
endforeach()

# For --version. libxlsxwriter's pkg-config file gives the version of its ABI instead of its own.
find_file(XLSXWRITER_HEADER xlsxwriter.h HINTS ${xlsxwriter_INCLUDEDIR} REQUIRED)
file(STRINGS ${XLSXWRITER_HEADER} xlsxwriter_release REGEX "define LXW_VERSION ")
string(REGEX MATCH "[0-9][0-9.]*" xlsxwriter_release "${xlsxwriter_release}")
string(JOIN "," libraries
  "${CMAKE_CXX_COMPILER_ID} C++ ${CMAKE_CXX_COMPILER_VERSION}" "libpq ${libpq_VERSION}"
  "libpqxx ${libpqxx_VERSION}" "Boost ${Boost_VERSION}" "CLI11 ${CLI11_VERSION}"
  "fmt ${fmt_VERSION}" "spdlog ${spdlog_VERSION}" "toml++ ${tomlplusplus_VERSION}"
  "nlohmann/json ${nlohmann_json_VERSION}" "libxlsxwriter ${xlsxwriter_release}"
  "libzip ${libzip_VERSION}" "pugixml ${pugixml_VERSION}" "zlib ${ZLIB_VERSION_STRING}")
set_source_files_properties(cli/commands/help.cpp PROPERTIES
                            COMPILE_DEFINITIONS PGCONC_LIBRARIES="${libraries}")

# Each of these includes a large library, which an edit of its neighbours should not compile again.
set_source_files_properties(cli/options/arguments.cpp cli/options/config.cpp cli/terminal/console.cpp
                            app/graphql.cpp app/http.cpp app/recording.cpp results/json.cpp
                            results/statistics.cpp report/views/history_json.cpp
                            import/scripts/config_file.cpp cli/options/accept_file.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(pgconc main.cpp)
target_link_libraries(pgconc PRIVATE pgconc_cli)
set_target_properties(pgconc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_subdirectory(bench/ranks/module)
include(install.cmake)
