# The device library: the same sources as the Python extension, without csrc/python.
cmake_minimum_required(VERSION 3.16)
project(tflite_parse C)

option(TFLITE_PARSE_PARSING_OPS "ParseExample and its relatives" ON)
option(TFLITE_PARSE_SPARSE_OPS "The sparse, ragged and search ops" ON)
option(TFLITE_PARSE_STRING_OPS "The hashing, decoding and formatting ops" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
include(GNUInstallDirs)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS base/*.c wire/*.c example/*.c records/*.c litert/*.c ops/*.c)
set(definitions _GNU_SOURCE)
foreach(group parsing sparse string)
  string(TOUPPER ${group} name)
  if(TFLITE_PARSE_${name}_OPS)
    file(GLOB group_sources CONFIGURE_DEPENDS ops/${group}/*.c)
    list(APPEND sources ${group_sources})
  else()
    list(APPEND definitions TP_WITHOUT_${name}_OPS)
  endif()
endforeach()

add_library(tflite_parse_objects OBJECT ${sources})
set_target_properties(tflite_parse_objects PROPERTIES
  C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(tflite_parse_objects PRIVATE . include)
target_compile_definitions(tflite_parse_objects PRIVATE ${definitions})
target_compile_options(tflite_parse_objects PRIVATE
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -ffunction-sections -fdata-sections)
# Only the parser's loops gain enough from -O3 to be worth their size.
list(FILTER sources EXCLUDE REGEX "/(column|indexed|joined|outputs|varint_[a-z0-9]+)\\.c$")
set_source_files_properties(${sources} PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>;-fno-unroll-loops")

add_library(tflite_parse SHARED $<TARGET_OBJECTS:tflite_parse_objects>)
add_library(tflite_parse_static STATIC $<TARGET_OBJECTS:tflite_parse_objects>)
set_target_properties(tflite_parse_static PROPERTIES OUTPUT_NAME tflite_parse)
target_link_options(tflite_parse PRIVATE -Wl,--gc-sections -Wl,-Bsymbolic)
foreach(library tflite_parse tflite_parse_static)
  target_include_directories(${library} INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
  target_link_libraries(${library} PUBLIC Threads::Threads m)
endforeach()

install(TARGETS tflite_parse tflite_parse_static)
install(FILES include/tflite_parse.h TYPE INCLUDE)
