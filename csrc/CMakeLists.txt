# The device library, or under scikit-build-core the Python extension, from the same sources.
cmake_minimum_required(VERSION 3.16)
project(tflite_parse C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS base/*.c wire/*.c example/*.c records/*.c formats/*.c
  litert/*.c ops/*.c)

# Each folder of ops/ is a group, with its own list and its own option.
file(GLOB op_lists CONFIGURE_DEPENDS ops/*/ops.def)
set(op_groups "")
foreach(op_list ${op_lists})
  get_filename_component(folder ${op_list} DIRECTORY)
  get_filename_component(group ${folder} NAME)
  string(TOUPPER ${group} name)
  option(TFLITE_PARSE_${name}_OPS "The ops of ops/${group}/ops.def" ON)
  if(TFLITE_PARSE_${name}_OPS)
    file(GLOB group_sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(APPEND sources ${group_sources})
    string(APPEND op_groups "#include \"ops/${group}/ops.def\"\n")
  endif()
endforeach()
file(GENERATE OUTPUT generated/op_groups.def CONTENT "${op_groups}")

add_library(tflite_parse_objects OBJECT ${sources})
target_include_directories(tflite_parse_objects
  PUBLIC . include PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(tflite_parse_objects PUBLIC _GNU_SOURCE)
target_compile_options(tflite_parse_objects PUBLIC -Wall -Wextra
  PRIVATE -Wshadow -Wconversion -Wno-sign-conversion -ffunction-sections -fdata-sections)
target_link_libraries(tflite_parse_objects PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})

if(SKBUILD)
  add_subdirectory(python)
  return()
endif()

# On a device, only the parser's loops gain enough from -O3 to be worth their size, and code that
# runs once for a model is built for size.
set(hot "/(column|indexed|joined|outputs|varint_[a-z0-9]+)\\.c$")
set(cold "/(plan[a-z_]*|error|features|signatures|flexbuffer|node_def|options|resolver)\\.c$")
foreach(source ${sources})
  if(source MATCHES ${cold})
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
  elseif(NOT source MATCHES ${hot})
    set_source_files_properties(${source} PROPERTIES
      COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>;-fno-unroll-loops")
  endif()
endforeach()

add_library(tflite_parse SHARED $<TARGET_OBJECTS:tflite_parse_objects>)
add_library(tflite_parse_static STATIC $<TARGET_OBJECTS:tflite_parse_objects>)
set_target_properties(tflite_parse_static PROPERTIES OUTPUT_NAME tflite_parse)
target_link_options(tflite_parse PRIVATE -Wl,--gc-sections -Wl,-Bsymbolic)
foreach(library tflite_parse tflite_parse_static)
  target_include_directories(${library} INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
  target_link_libraries(${library} PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()

include(GNUInstallDirs)
install(TARGETS tflite_parse tflite_parse_static)
install(FILES include/tflite_parse.h TYPE INCLUDE)
