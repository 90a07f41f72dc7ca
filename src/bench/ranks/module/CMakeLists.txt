# The one piece that links MPI. pgconc loads it under a launcher, and at no other time.
set(PGCONC_MPI AUTO CACHE STRING "Build the MPI module: ON, OFF, or AUTO for where MPI is found")

include(GNUInstallDirs)
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/pgconc)
set_source_files_properties(../loader.cpp TARGET_DIRECTORY pgconc_bench PROPERTIES
                            COMPILE_DEFINITIONS PGCONC_MODULE_FOLDER="${from_program}")

set(MPI_CXX_SKIP_MPICXX ON)
if(PGCONC_MPI STREQUAL "AUTO")
  # This has the next build look again once MPI is installed.
  file(GLOB mpi_compilers CONFIGURE_DEPENDS /usr/bin/mpicxx*)
  find_package(MPI 3 QUIET COMPONENTS CXX)
elseif(PGCONC_MPI)
  find_package(MPI 3 REQUIRED COMPONENTS CXX)
endif()
if(NOT MPI_CXX_FOUND)
  file(REMOVE ${PROJECT_BINARY_DIR}/pgconc-mpi.so)
  return()
endif()

add_library(pgconc-mpi MODULE mpi_transport.cpp)
target_link_libraries(pgconc-mpi PRIVATE MPI::MPI_CXX)
set_target_properties(pgconc-mpi PROPERTIES PREFIX "" INSTALL_RPATH_USE_LINK_PATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(pgconc pgconc-mpi)
