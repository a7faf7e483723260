# target_tal_sources(TARGET FILE... [DIALECT tal|ptal|eptal] [INCLUDE_DIRECTORIES DIR...]
#                    [TOGGLES NAME...])
#
# Compiles each FILE with nonstop-tal, and adds it and TAL's run-time to a program or a static
# library. Call it in the folder that made the target. It needs CMake 3.20.

cmake_policy(PUSH)
if(POLICY CMP0116)
  cmake_policy(SET CMP0116 NEW)
endif()

function(target_tal_sources target)
  if(CMAKE_VERSION VERSION_LESS 3.20)
    message(FATAL_ERROR "target_tal_sources needs CMake 3.20 or later")
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 tal "" DIALECT "INCLUDE_DIRECTORIES;TOGGLES")
  if(NOT tal_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "target_tal_sources: no file is given; files come before the keywords")
  endif()
  file(REAL_PATH "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" here)
  file(REAL_PATH "${here}/../../../bin/nonstop-tal" compiler)

  set(options "$<$<CONFIG:Debug,RelWithDebInfo>:-g>" "$<$<CONFIG:RelWithDebInfo>:-O2>")
  if(tal_DIALECT)
    list(APPEND options --dialect "${tal_DIALECT}")
  endif()
  foreach(folder IN LISTS tal_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder)
    list(APPEND options -I "${folder}")
  endforeach()
  foreach(toggle IN LISTS tal_TOGGLES)
    list(APPEND options --toggle "${toggle}")
  endforeach()

  set(language C)
  set(environment "")
  if(CMAKE_CXX_COMPILER_LOADED)
    set(language CXX)
    set(environment "NONSTOP_CXX=${CMAKE_CXX_COMPILER}")
  endif()

  set(objects "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.tal")
  file(MAKE_DIRECTORY "${objects}")
  foreach(source IN LISTS tal_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source FILENAME name)
    # Two folders may each have a file of this name.
    string(MD5 hash "${source}")
    set(object "${objects}/${hash}.o")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND "${CMAKE_COMMAND}" -E env ${environment}
              "${compiler}" "${options}" -c -MF "${object}.d" -o "${object}" "${source}"
      DEPENDS "${source}" "${compiler}"
      DEPFILE "${object}.d"
      COMMENT "Building TAL object for ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${object}")
  endforeach()

  # Not target_link_libraries, whose two forms cannot be mixed on one target.
  foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
    set_property(TARGET ${target} APPEND PROPERTY ${property} nonstop-gthread::tal_static)
  endforeach()
  set_property(TARGET ${target} PROPERTY LINKER_LANGUAGE ${language})
endfunction()

cmake_policy(POP)
