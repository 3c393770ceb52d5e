# The extension: cffi's generated C, the glue in this folder, and the library's objects.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT} NumPy)

file(GLOB builtin_lists CONFIGURE_DEPENDS api/*.def)
list(TRANSFORM builtin_lists REPLACE "^.+/([^/]+)$" "#include \"python/api/\\1\"\n")
string(JOIN "" builtins ${builtin_lists})
file(GENERATE OUTPUT builtins.def CONTENT "${builtins}")

file(GLOB declarations CONFIGURE_DEPENDS api/*.cdef)
set(builder ${PROJECT_SOURCE_DIR}/../setup_build.py)
add_custom_command(OUTPUT binding.c
  COMMAND Python::Interpreter ${builder} binding.c
  DEPENDS ${builder} ${declarations} ../include/tflite_parse.h ../../schema/model.fbs)

if(SKBUILD_SABI_COMPONENT)
  set(stable_abi USE_SABI 3.11)
endif()
file(GLOB glue CONFIGURE_DEPENDS *.c)
# Outside the package, so that a checkout in the working directory does not hide it.
Python_add_library(_tflite_parse MODULE ${stable_abi} WITH_SOABI binding.c ${glue})
target_include_directories(_tflite_parse SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_include_directories(_tflite_parse PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(_tflite_parse PRIVATE tflite_parse_objects)
target_link_options(_tflite_parse PRIVATE ${link_options})
# Whichever NumPy builds it, it must import on the oldest that pyproject.toml allows.
target_compile_definitions(_tflite_parse PRIVATE NPY_TARGET_VERSION=NPY_1_24_API_VERSION)
install(TARGETS _tflite_parse DESTINATION .)
