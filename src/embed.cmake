# Writes OUTPUT, a source file whose FUNCTION returns every file below FOLDER.
file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${FOLDER}/${path} text)
  string(APPEND entries "      {\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"pgconc/base/embedded.hpp\"

namespace ${NAMESPACE} {
const EmbeddedFiles& ${FUNCTION}() {
  static const EmbeddedFiles files = {\n${entries}  };
  return files;
}
}
")
