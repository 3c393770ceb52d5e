# The extension: cffi's generated C, the glue in this folder, and the library's objects.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT} NumPy)

set(builder ${PROJECT_SOURCE_DIR}/../setup_build.py)
add_custom_command(OUTPUT binding.c
  COMMAND Python::Interpreter ${builder} binding.c
  DEPENDS ${builder} cdef.h ../include/tflite_parse.h)

if(SKBUILD_SABI_COMPONENT)
  set(stable_abi USE_SABI 3.11)
endif()
file(GLOB glue CONFIGURE_DEPENDS *.c)
# Outside the package, so that a checkout in the working directory does not hide it.
Python_add_library(_tflite_parse MODULE ${stable_abi} WITH_SOABI binding.c ${glue})
target_include_directories(_tflite_parse SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_link_libraries(_tflite_parse PRIVATE tflite_parse_objects)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Calls stay within this copy even if the process also loads the device library.
  target_link_options(_tflite_parse PRIVATE -Wl,-Bsymbolic)
endif()
install(TARGETS _tflite_parse DESTINATION .)
