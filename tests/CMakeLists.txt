find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# One program for each part, from every source file in its folder.
function(pgconc_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "" "LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_tests ${sources})
  # Optimizing tests would double the time that they take to build.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_include_directories(${name}_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name}_tests PRIVATE pgconc_${name} fmt::fmt GTest::gmock_main rapidcheck
                                              ${tests_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name}_tests)
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

pgconc_tests(base)
pgconc_tests(plan)
pgconc_tests(explore)
pgconc_tests(sql)
pgconc_tests(script)
pgconc_tests(results)
pgconc_tests(analysis)
pgconc_tests(observe)
pgconc_tests(report)
pgconc_tests(lab)
pgconc_tests(workloads LIBRARIES pgconc_lab)
pgconc_tests(bench)
pgconc_tests(wire)
pgconc_tests(history)
pgconc_tests(cli)
pgconc_tests(import)

# scripts/fuzz builds these, with Clang.
add_executable(script_fuzzer EXCLUDE_FROM_ALL script/fuzz/fuzzer.cpp)
target_link_libraries(script_fuzzer PRIVATE pgconc_script -fsanitize=fuzzer)
add_executable(import_fuzzer EXCLUDE_FROM_ALL import/fuzz/fuzzer.cpp)
target_include_directories(import_fuzzer PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(import_fuzzer PRIVATE pgconc_import -fsanitize=fuzzer)
add_executable(engine_fuzzer EXCLUDE_FROM_ALL engine/fuzz/fuzzer.cpp)
target_include_directories(engine_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(engine_fuzzer PRIVATE pgconc_engine fmt::fmt -fsanitize=fuzzer)
pgconc_tests(engine LIBRARIES pgconc_lab pgconc_workloads)
# It takes the longest, so it starts first.
set_tests_properties(engine PROPERTIES COST 1000)
# For engine/virtual_clock.cpp. The first is std::chrono::steady_clock::now.
foreach(function _ZNSt6chrono3_V212steady_clock3nowEv syscall pthread_create epoll_ctl epoll_wait
                 timerfd_settime eventfd_write)
  target_link_options(engine_tests PRIVATE LINKER:--wrap=${function})
endforeach()
