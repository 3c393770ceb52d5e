# The device library, or under scikit-build-core the Python extension, from the same sources.
cmake_minimum_required(VERSION 3.16)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/tflite_parse.h)
file(STRINGS include/tflite_parse.h version REGEX "^#define TP_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
string(JOIN . version ${version})
project(tflite_parse VERSION ${version} LANGUAGES C)

if(MSVC)
  message(FATAL_ERROR "tflite_parse needs GCC, or Clang with its GNU-style command line")
endif()
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# What whoever links the objects needs, and the flags that drop unused code. With -Bsymbolic, calls
# stay within one copy even if a process loads both the extension and the device library.
if(WIN32)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    set(link_options -static-libgcc -Wl,--gc-sections)
    # There GCC does not align the stack for AVX, checks formats against a printf without %zu, and
    # warns of visibility attributes and of its own isnan.
    set(quirks -Wa,-muse-unaligned-vector-move -Wno-format -Wno-attributes -Wno-float-conversion)
  endif()
elseif(APPLE)
  set(link_options -Wl,-dead_strip)
else()
  set(system_libraries -pthread m ${CMAKE_DL_LIBS})
  set(link_options -Wl,--gc-sections -Wl,-Bsymbolic)
endif()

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
# A fused multiply-add rounds once, so with it Arm's answers would differ from x86's.
target_compile_options(tflite_parse_objects PUBLIC -Wall -Wextra ${quirks} PRIVATE -ffp-contract=off
  -Wshadow -Wconversion -Wno-sign-conversion -ffunction-sections -fdata-sections)
target_link_libraries(tflite_parse_objects PUBLIC ${system_libraries})
if(WIN32)
  target_compile_definitions(tflite_parse_objects PUBLIC TP_BUILDING _CRT_SECURE_NO_WARNINGS)
endif()

file(GLOB runner_sources CONFIGURE_DEPENDS runner/*.c)
add_executable(tflite-parse-runner ${runner_sources})
target_link_libraries(tflite-parse-runner PRIVATE tflite_parse_objects)
target_link_options(tflite-parse-runner PRIVATE ${link_options})

if(SKBUILD)
  set_target_properties(tflite-parse-runner PROPERTIES EXCLUDE_FROM_ALL ON)
  add_subdirectory(python)
else()
  include(cmake/device.cmake)
endif()
