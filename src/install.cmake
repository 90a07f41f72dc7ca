# What `cmake --install` and the Debian package hold. The tasks, the studies and the slow-disk
# library are inside the program.
include(GNUInstallDirs)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  TARGET pgconc POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND pgconc generate man > ${generated}/pgconc.1
  COMMAND gzip -9nf ${generated}/pgconc.1
  COMMAND pgconc generate bash > ${generated}/pgconc
  COMMAND pgconc generate zsh > ${generated}/_pgconc
  VERBATIM)

install(TARGETS pgconc)
if(TARGET pgconc-mpi)
  install(TARGETS pgconc-mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/pgconc COMPONENT mpi)
endif()
install(FILES ${generated}/pgconc.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/pgconc DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh looks in the first below /usr, and every other zsh in the second.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES \"/usr$\" AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${generated}/_pgconc\"
       DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/zsh/\${folder}\")")
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples TYPE DOC USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The pgconc authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "benchmark of what concurrency costs in PostgreSQL")
set(CPACK_PACKAGE_DESCRIPTION
    "pgconc runs inserts, updates, row locks or pgbench scripts at each isolation
level, retries conflicts as an application would, checks the tables against
what it counted, and names the bottleneck.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only the throwaway cluster needs a server on this machine. This is set for every package, since a
# build without MPI has no components, and CPack then ignores what is set for one.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS postgresql)
# The MPI module is a package of its own, so that the plain one does not depend on MPI.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME pgconc)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "pgconc (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_DESCRIPTION "This module lets mpirun or srun start pgconc on several machines.")
include(CPack)
